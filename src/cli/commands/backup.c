#include "api/backup.h"
#include "cli/invocation.h"

static bool back_up(Invocation *call, GError **error)
{
    const BackupResult *result = api_backup(call->op, &(BackupRequest){call->arguments[0]}, error);
    if (!result)
        return false;
    g_autofree char *size = g_format_size((guint64)result->bytes);
    page_line(call->out, STYLE_PLAIN, "Wrote %s (%s).", call->arguments[0], size);
    return true;
}

const Command command_backup = {
    .name = "backup",
    .summary = "write one consistent copy of the database",
    .about =
        "The copy has the tables with their cursors, positions and change logs, as they were after one "
        "commit. Runs go on meanwhile. To go back to it, put it in the database's place while no command runs.",
    .arguments = ARGUMENTS({"FILE", .kind = WORD_FILE}),
    .examples = WORDS("croft backup backups/monday.duckdb"),
    .run = back_up,
};
