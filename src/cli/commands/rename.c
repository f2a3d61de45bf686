#include "api/rename.h"
#include "cli/invocation.h"

static bool rename_asset(Invocation *call, GError **error)
{
    RenameRequest request = {call->arguments[0], call->arguments[1]};
    const RenameResult *result = api_rename(call->op, &request, error);
    if (!result)
        return false;
    page_line(call->out, STYLE_PLAIN, "Renamed `%s` to `%s`%s%s.", request.from, request.to,
              result->file ? ", in " : "", result->file ? result->file : "");
    if (json_array_size(result->references))
        page_line(call->out, STYLE_PLAIN,
                  "These still say `%s`. Change them; incremental ones keep their place:", request.from);
    FOR_EACH_JSON (reference, result->references) {
        page_add(call->out, STYLE_ACCENT, "  %s", json_get_text(reference, "file"));
        if (json_get_int(reference, "line"))
            page_add(call->out, STYLE_ACCENT, ":%d", (int)json_get_int(reference, "line"));
        page_newline(call->out);
    }
    return true;
}

const Command command_rename = {
    .name = "rename",
    .summary = "rename an asset's file, table and state together",
    .about =
        "Nothing is fetched or paid for again. It also works once the file has been renamed by hand. The assets "
        "that read the old name are listed, for you to edit.",
    .arguments = ARGUMENTS({"OLD", .kind = WORD_ASSET}, {"NEW", .kind = WORD_TEXT}),
    .examples = WORDS("croft rename labels ticket_labels"),
    .run = rename_asset,
};
