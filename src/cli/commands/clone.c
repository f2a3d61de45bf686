#include "api/clone.h"
#include "cli/invocation.h"

static bool clone_main(Invocation *call, GError **error)
{
    const CloneResult *result = api_clone(call->op, error);
    if (!result)
        return false;
    g_autofree char *size = g_format_size((guint64)result->bytes);
    page_line(call->out, STYLE_PLAIN, "Copied %s to %s (%s).", result->from, result->to, size);
    if (result->replaced)
        page_line(call->out, STYLE_FAINT, "What it held is in %s, until the next clone.", result->replaced);
    return true;
}

const Command command_clone = {
    .name = "clone",
    .summary = "start an environment as a copy of the main one",
    .about =
        "Copies the tables with their cursors and positions, and the saved responses, so nothing is fetched or "
        "paid for again. Runs on the main database go on meanwhile.",
    .examples = WORDS("croft --env dev clone"),
    .run = clone_main,
};
