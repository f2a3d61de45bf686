#include "cli/commands/restore.h"

#include "base/units.h"
#include "cli/terminal/grid.h"

static bool list_trash(Invocation *call, GError **error)
{
    const json_t *entries = api_list_trash(call->op, error);
    if (!entries)
        return false;
    g_autoptr(Grid) grid = grid_new(call->out, GRID_PLAIN, 0);
    grid_column(grid, "asset", NULL, ALIGN_LEFT);
    grid_column(grid, "trashed at", NULL, ALIGN_LEFT);
    grid_column(grid, "rows", NULL, ALIGN_RIGHT);
    grid_column(grid, "by", NULL, ALIGN_LEFT);
    FOR_EACH_JSON (entry, entries) {
        grid_cell(grid, STYLE_STRONG, "%s", json_get_text(entry, "asset"));
        grid_cell(grid, STYLE_PLAIN, "%s", json_get_text(entry, "trashedAt"));
        grid_count(grid, json_get_int(entry, "rows"));
        grid_cell(grid, STYLE_PLAIN, "%s", json_get_text(entry, "reason"));
    }
    if (json_array_size(entries))
        grid_draw(grid);
    else
        page_line(call->out, STYLE_PLAIN, "The trash is empty.");
    return true;
}

void restore_draw(const Invocation *call, const RestoreResult *result)
{
    g_autofree char *when = time_text(result->trashed_us, call->timezone);
    g_autofree char *changes = counts_text(&result->counts, result->rows);
    page_line(call->out, STYLE_PLAIN, "Restored `%s` as it was on %s (%s).", result->asset, when, changes);
}

static bool restore(Invocation *call, GError **error)
{
    RestoreRequest request = {call->arguments[0], invocation_text(call, "at")};
    if (!request.asset && request.at)
        return fail(error, PROBLEM_USAGE_ERROR, "--at needs the name of the asset to restore");
    if (!request.asset)
        return list_trash(call, error);
    const RestoreResult *result = api_restore(call->op, &request, error);
    if (result)
        restore_draw(call, result);
    return result != NULL;
}

const Command command_restore = {
    .name = "restore",
    .summary = "list the trash, or bring a table back from it",
    .about =
        "The newest version comes back, with its cursor or position. Over an existing table it asks first, and "
        "moves that one to the trash. Rows that differ reach the table's readers on the next run.",
    .arguments = ARGUMENTS({"ASSET", .kind = WORD_ASSET, .optional = true}),
    .options = OPTIONS(
        {"at", "TIME", .help = "take the newest version that was trashed at or before TIME, such as -1h"}),
    .examples = WORDS("croft restore", "croft restore labels --at 2026-03-01T09:30"),
    .run = restore,
};
