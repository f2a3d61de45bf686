#include "run/run.h"
#include "base/words.h"
#include "cli/asking.h"
#include "cli/terminal/grid.h"
#include "cli/terminal/units.h"
#include "run/recover.h"
#include "validate/row_types.h"

static void forecast(Invocation *call, const Plan *plan, const Facts *facts)
{
    g_autoptr(GPtrArray) verdicts = plan_forecast(plan, facts);
    g_autoptr(Grid) grid = grid_new(call->out, GRID_PLAIN, 0);
    grid_column(grid, "asset", NULL, ALIGN_LEFT);
    grid_column(grid, "action", NULL, ALIGN_LEFT);
    grid_column(grid, "why", NULL, ALIGN_LEFT);
    json_t *steps = json_array();
    for (guint i = 0; i < verdicts->len; i++) {
        const Asset *asset = ((const PlanItem *)plan->items->pdata[i])->node->asset;
        const Verdict *verdict = verdicts->pdata[i];
        Action action = verdict->action;
        g_autofree char *reason =
            verdict->reasons[0] ? strings_join(STRINGS(verdict->reasons), ", ") : g_strdup("up to date");
        json_array_append_new(steps, json_pack("{s:o, s:s, s:s}", "asset", json_text(asset->name), "action",
                                               action_name(action), "reason", reason));
        grid_cell(grid, STYLE_STRONG, "%s", asset->name);
        grid_cell(grid, action == ACTION_SKIP ? STYLE_FAINT : STYLE_WARNING, "%s", action_name(action));
        grid_cell(grid, STYLE_PLAIN, "%s", reason);
        if (asset_is_broken(asset))
            problems_copy(call->problems, asset->problems);
        problems_copy(call->problems, verdict->problems);
    }
    invocation_set(call, "steps", steps);
    grid_draw(grid);
}

static void summarize(Invocation *call, const RunResult *result)
{
    int built = 0, failed = 0, skipped = 0, current = 0;
    const Step *last_built = NULL;
    FOR_EACH (const Step, step, result->steps) {
        built += step->status == STEP_OK;
        failed += step->status == STEP_FAILED;
        *(step_succeeded(step) ? &current : &skipped) += step->status == STEP_SKIPPED;
        last_built = step->status == STEP_OK ? step : last_built;
        if (step->status == STEP_FAILED && step->asset->kind != ASSET_SQL && !asset_is_broken(step->asset))
            invocation_next(call, "see what it printed", "croft logs %s", step->asset->name);
    }
    if (result->steps->len == 0) {
        page_line(call->out, STYLE_PLAIN, "There is nothing in assets/ yet.");
        invocation_next(call, "see how to start one", "croft help new");
        return;
    }
    if (last_built && !failed && !skipped)
        invocation_next(call, "see what it holds", "croft describe %s", last_built->asset->name);

    const struct {
        int count;
        const char *words;
        Style style;
    } parts[] = {{built, "built", STYLE_GOOD},
                 {failed, "failed", STYLE_BAD},
                 {skipped, "skipped", STYLE_WARNING},
                 {current, "up to date", STYLE_PLAIN}};
    const char *separator = "";
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i].count) {
            page_add(call->out, STYLE_PLAIN, "%s", separator);
            page_add(call->out, parts[i].style, "%d %s", parts[i].count, parts[i].words);
            separator = ", ";
        }
    }
    g_autofree char *elapsed = elapsed_text((g_get_monotonic_time() - call->started_us) / 1000);
    page_line(call->out, STYLE_FAINT, " (%s)", elapsed);
}

/* A step that is up to date never comes to look at its token. */
static void refuse_idle_token(Invocation *call, const RunResult *result, const char *asset)
{
    g_autoptr(GError) stale = NULL;
    FOR_EACH (const Step, step, result->steps)
        if (g_strcmp0(step->asset->name, asset) == 0 && step_succeeded(step) && !step->asked)
            impact_gone(asset, &stale);
    if (stale)
        problems_take(call->problems, &stale);
}

static void carry_out(Invocation *call, const ProjectSnapshot *snapshot, const Plan *plan, Asking *asking)
{
    RunFlags flags = {
        .rebuild = plan->selection.rebuild,
        .allow_shrink = plan->selection.allow_shrink,
        .no_wait = invocation_flag(call, "no-wait"),
        .fresh = invocation_flag(call, "fresh"),
        .confirming = consent_granted_asset(&asking->consent),
        .from = invocation_text(call, "from"),
        .redo = invocation_text(call, "redo"),
        .max_requests = invocation_count(call, "max-requests", -1),
    };
    g_autofree char *command = strings_join(STRINGS(call->words), " ");
    g_autoptr(RunResult) result = run_plan(call->project, snapshot, plan, &flags, &asking->consent, command);
    asking->remaining = run_remaining(result, snapshot->graph);
    problems_copy(call->problems, result->problems);
    refuse_idle_token(call, result, flags.confirming);

    json_t *steps = json_array();
    bool committed = false;
    FOR_EACH (const Step, step, result->steps) {
        committed |= step->committed;
        if (call->json)
            json_array_append_new(steps, step_to_json(step));
    }
    g_autoptr(GError) dropped = NULL;
    if (committed)
        row_types_install(call->project, &dropped);
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, result->id);
    invocation_set(call, "runId", json_string(id));
    invocation_set(call, "steps", steps);
    summarize(call, result);
}

static bool run(Invocation *call, GError **error)
{
    bool dry = invocation_flag(call, "dry-run");
    Project *project = invocation_project(call, dry ? PROJECT_TO_READ : PROJECT_TO_WRITE, error);
    if (!project)
        return false;
    g_auto(Asking) asking = asking_begin(call);
    invocation_set(call, "steps", json_array());
    if (invocation_flag(call, "no-wait"))
        project->policy.no_wait = true;
    if (!dry && !recover_project(project, error))
        return false;

    g_auto(GStrv) remaining =
        asking.consent.grant ? json_get_strings(asking.consent.grant, "remaining") : NULL;
    Selection selection = {
        .selectors = STRINGS(call->arguments),
        .upstream = invocation_flag(call, "upstream"),
        .only = invocation_flag(call, "only"),
        .rebuild = invocation_flag(call, "rebuild"),
        .redo = invocation_text(call, "redo") != NULL,
        .from = invocation_text(call, "from") != NULL,
        .allow_shrink = invocation_flag(call, "allow-shrink"),
        .remaining = STRINGS(remaining),
    };
    g_autoptr(ProjectSnapshot) snapshot =
        dry ? project_snapshot_new(project, error) : project_snapshot_to_write(project, error);
    if (snapshot && dry) {
        project_snapshot_files(snapshot, project);
        project_snapshot_refusals(snapshot);
    }
    g_autoptr(Plan) plan = snapshot ? plan_new(&snapshot->facts, &selection, error) : NULL;
    if (plan && dry)
        forecast(call, plan, &snapshot->facts);
    else if (plan)
        carry_out(call, snapshot, plan, &asking);
    return plan != NULL;
}

const Command command_run = {
    .name = "run",
    .summary = "fetch the ingests, and update whatever is stale",
    .about =
        "With names or globs, it runs those assets and the stale ones that read them. A named ingest is always "
        "fetched; a named transform that is up to date is skipped. Inputs that were never built are built first.",
    .arguments = ARGUMENTS({"ASSET", .kind = WORD_ASSET, .optional = true, .repeated = true}),
    .options = OPTIONS(
        {"upstream", .help = "refresh the inputs of the named assets first"},
        {"only", .help = "leave out the assets that read the named ones"},
        {"dry-run", .help = "show what would run and why, and change nothing"},
        {"rebuild", .help = "start the named assets over; asks before rows go to the trash"},
        {"redo", "CONDITION", .help = "process the input rows that match again, in place"},
        {"from", "WHEN", .help = "fetch again from a date, or from a time ago such as -90d"},
        {"allow-shrink", .help = "ask, instead of failing, when an ingest would lose most of its rows"},
        {"max-requests", "N", "stop the transforms after N requests", .kind = WORD_COUNT},
        {"fresh", .help = "send every request, and replay no saved response"},
        {"no-wait", .help = "exit 4 instead of waiting for another run or program"}),
    .examples =
        WORDS("croft run", "croft run 'orders_*' --upstream", "croft run labels --redo \"state = 'open'\""),
    .run = run,
};
