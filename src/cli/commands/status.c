#include "base/words.h"
#include "cli/invocation.h"
#include "cli/standing.h"
#include "cli/terminal/grid.h"
#include "cli/terminal/units.h"

static void add_row(Grid *grid, const AssetStatus *standing)
{
    const TableState *state = standing->state;
    g_autofree char *rows = state ? count_text(state->rows) : NULL;
    g_autofree char *ago = state && state->success_us ? ago_text(state->success_us) : NULL;
    g_autofree char *why = asset_status_explain(standing);
    grid_cell(grid, STYLE_PLAIN, "%s", standing->name);
    grid_cell(grid, STYLE_FAINT, "%s", standing->kind ? standing->kind : "");
    grid_cell(grid, asset_status_style(standing), "%s", asset_status_word(standing));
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
    FOR_EACH (const AssetStatus, standing, statuses)
        add_row(grid, standing);
    grid_draw(grid);
}

static void suggest_next(Invocation *call, const GPtrArray *statuses)
{
    const AssetStatus *broken = NULL, *failed = NULL, *with_failed_rows = NULL, *stale = NULL;
    FOR_EACH (const AssetStatus, standing, statuses) {
        if (!standing->node || standing->status == ASSET_STATE_RUNNING)
            continue;
        if (asset_is_broken(standing->node->asset))
            broken = standing;
        else if (standing->step_failed)
            failed = failed ? failed : standing;
        else if (!standing->failure && asset_status_is_stale(standing))
            stale = standing;
        if (asset_status_failed_rows(standing))
            with_failed_rows = standing;
    }
    if (broken)
        invocation_next(call, "see all that is wrong with the files", "croft validate");
    if (failed)
        invocation_next(call, "see how it failed", "croft logs %s", failed->name);
    if (with_failed_rows)
        invocation_next(call, "see the rows that failed", "croft logs %s --failed", with_failed_rows->name);
    if (stale)
        invocation_next(call, "bring the tables up to date", "croft run");
    if (!statuses->len)
        invocation_next(call, "start with an ingest of files", "croft new file NAME");
}

static bool show_status(Invocation *call, GError **error)
{
    Project *project = invocation_project(call, PROJECT_TO_READ, error);
    g_autoptr(ProjectSnapshot) snapshot = project ? project_snapshot_new(project, error) : NULL;
    if (!snapshot)
        return false;
    g_autoptr(GPtrArray) statuses = asset_statuses_new(project, snapshot);

    bool healthy = true;
    json_t *assets = json_array();
    FOR_EACH (const AssetStatus, standing, statuses) {
        healthy = healthy && asset_status_is_healthy(standing);
        problems_copy(call->problems, standing->problems);
        if (call->json)
            json_array_append_new(assets, asset_status_to_json(standing, project->config->timezone));
    }
    invocation_set(call, "healthy", json_boolean(healthy));
    invocation_set(call, "assets", assets);
    if (!healthy && invocation_flag(call, "check"))
        call->exit = EXIT_FAILED;

    if (statuses->len)
        draw_table(call->out, statuses, healthy);
    else
        page_line(call->out, STYLE_PLAIN, "There are no assets in assets/ yet.");
    suggest_next(call, statuses);
    return true;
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
