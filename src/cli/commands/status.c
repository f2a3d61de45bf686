#include "api/status.h"
#include "base/units.h"
#include "cli/invocation.h"
#include "cli/terminal/grid.h"
#include "cli/terminal/status_style.h"

static void add_row(Grid *grid, const AssetStatus *status)
{
    const TableState *state = status->table;
    g_autofree char *rows = state ? count_text(state->rows) : NULL;
    g_autofree char *ago = state && state->success_us ? ago_text(state->success_us) : NULL;
    g_autofree char *why = asset_status_explain(status);
    grid_cell(grid, STYLE_PLAIN, "%s", status->name);
    grid_cell(grid, STYLE_FAINT, "%s", status->kind ? status->kind : "");
    grid_cell(grid, status_style(status), "%s", asset_status_word(status));
    grid_cell(grid, STYLE_PLAIN, "%s", rows ? rows : "");
    grid_cell(grid, STYLE_PLAIN, "%s", ago ? ago : "");
    grid_cell(grid, STYLE_PLAIN, "%s", why);
}

static void draw_table(Page *page, const GPtrArray *statuses, bool healthy)
{
    g_autoptr(Grid) grid = grid_new(page, GRID_PLAIN, 0);
    grid_column(grid, "asset", NULL, ALIGN_WHOLE);
    grid_column(grid, "kind", NULL, ALIGN_LEFT);
    grid_column(grid, "state", NULL, ALIGN_LEFT);
    grid_column(grid, "rows", NULL, ALIGN_RIGHT);
    grid_column(grid, "last built", NULL, ALIGN_LEFT);
    grid_column(grid, healthy ? NULL : "why", NULL, ALIGN_WRAP);
    FOR_EACH (const AssetStatus, status, statuses)
        add_row(grid, status);
    grid_draw(grid);
}

static bool show_status(Invocation *call, GError **error)
{
    const StatusResult *result =
        api_status(call->op, &(StatusRequest){invocation_flag(call, "check")}, error);
    if (result && result->assets->len)
        draw_table(call->out, result->assets, result->healthy);
    else if (result)
        page_line(call->out, STYLE_PLAIN, "There are no assets in assets/ yet.");
    return result != NULL;
}

const Command command_status = {
    .name = "status",
    .summary = "show each asset's rows and last run, and what is stale and why",
    .about = "It never waits for a run. An asset is stale when its own code or inputs have changed; its "
             "readers turn stale only if a run then changes its rows.",
    .options = OPTIONS({"check", .help = "exit 1 if an asset is failed or stale, or has failed rows"}),
    .surplus_hint = "It shows every asset. For one, use `croft describe ASSET`.",
    .examples = WORDS("croft status", "croft status --check --json"),
    .run = show_status,
};
