#include "api/status.h"
#include "base/units.h"
#include "cli/invocation.h"
#include "cli/terminal/grid.h"
#include "cli/terminal/status_style.h"
#include "project/placement.h"

/* `timezone` is NULL when there is no column for the next firing. */
static void add_row(Grid *grid, const AssetStatus *status, const char *timezone)
{
    const TableState *state = status->table;
    g_autofree char *rows = state ? count_text(state_total_rows(state)) : NULL;
    g_autofree char *ago = state && state->success_us ? ago_text(state->success_us) : NULL;
    g_autofree char *why = asset_status_explain(status);
    grid_cell(grid, STYLE_PLAIN, "%s", status->name);
    grid_cell(grid, STYLE_FAINT, "%s", status->kind ? status->kind : "");
    grid_cell(grid, status_style(status), "%s", asset_status_word(status));
    grid_cell(grid, STYLE_PLAIN, "%s", rows ? rows : "");
    grid_cell(grid, STYLE_PLAIN, "%s", ago ? ago : "");
    g_autofree char *next =
        timezone && asset_status_next_us(status) ? firing_text(asset_status_next_us(status), timezone) : NULL;
    if (timezone)
        grid_cell(grid, STYLE_PLAIN, "%s", next ? next : "");
    grid_cell(grid, STYLE_PLAIN, "%s", why);
}

static void draw_table(const Invocation *call, const StatusResult *result)
{
    bool scheduled = false;
    FOR_EACH (const AssetStatus, status, result->assets)
        scheduled |= asset_status_next_us(status) != 0;
    g_autoptr(Grid) grid = grid_new(call->out, GRID_PLAIN, 0);
    grid_column(grid, "asset", NULL, ALIGN_WHOLE);
    grid_column(grid, "kind", NULL, ALIGN_LEFT);
    grid_column(grid, "state", NULL, ALIGN_LEFT);
    grid_column(grid, "rows", NULL, ALIGN_RIGHT);
    grid_column(grid, "last built", NULL, ALIGN_LEFT);
    if (scheduled)
        grid_column(grid, "next firing", NULL, ALIGN_WHOLE);
    grid_column(grid, result->healthy ? NULL : "why", NULL, ALIGN_WRAP);
    FOR_EACH (const AssetStatus, status, result->assets)
        add_row(grid, status, scheduled ? call->timezone : NULL);
    grid_draw(grid);
    if (scheduled && result->schedules != SCHEDULES_ON)
        invocation_advise(call, STYLE_FAINT, "Schedules are %s; `croft schedule on` starts them.",
                          schedule_state_name(result->schedules));
}

static bool show_status(Invocation *call, GError **error)
{
    const StatusResult *result = api_status(
        call->op, &(StatusRequest){invocation_flag(call, "check"), invocation_selectors(call)}, error);
    if (result && call->op->environment)
        page_line(call->out, STYLE_FAINT, "In the environment %s:", call->op->environment);
    if (result && result->assets->len)
        draw_table(call, result);
    else if (result)
        page_line(call->out, STYLE_PLAIN, "%s",
                  invocation_text(call, "exclude") ? "No asset is left."
                                                   : "There are no assets in assets/ yet.");
    return result != NULL;
}

const Command command_status = {
    .name = "status",
    .summary = "show each asset's rows and last run, and what is stale and why",
    .about = "It never waits for a run. An asset is stale when its own code or inputs have changed; its "
             "readers turn stale only if a run then changes its rows.",
    .arguments = ARGUMENTS({"ASSET", .kind = WORD_ASSET, .optional = true, .repeated = true}),
    .options =
        OPTIONS(EXCLUDE_OPTION,
                {"check", .help = "exit 1 if an asset is failed, stale or overdue, or has failed rows"}),
    .surplus_hint = "It shows every asset. For one, use `croft describe ASSET`.",
    .examples = WORDS("croft status", "croft status --check --json"),
    .run = show_status,
};
