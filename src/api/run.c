#include "api/run.h"

#include "api/recover.h"
#include "api/snapshot.h"
#include "run/execute.h"
#include "run/kinds.h"
#include "run/run.h"
#include "validate/row_types.h"
#include "validate/saved_columns.h"

static json_t *cap_to_json(Cap cap)
{
    return cap.given ? json_real(cap.most) : NULL;
}

static Cap cap_from_json(const json_t *json)
{
    return (Cap){json != NULL, json_number_value(json)};
}

static json_t *run_request_to_json(const RunRequest *request)
{
    const RunOptions *options = &request->options;
    return json_pack(
        "{s:s, s:o, s:o, s:b, s:b, s:b, s:b, s:b, s:b, s:b, s:s*, s:s*, s:I, s:o*, s:o*, s:s*, s:o}", //
        "operation", "run",                                                                           //
        "selectors", json_from_strings(request->selectors.include),                                   //
        "exclude", json_from_strings(request->selectors.exclude),                                     //
        "upstream", request->upstream,                                                                //
        "only", request->only,                                                                        //
        "no-wait", request->no_wait,                                                                  //
        "rebuild", options->rebuild,                                                                  //
        "allow-shrink", options->allow_shrink,                                                        //
        "reconcile", options->reconcile,                                                              //
        "fresh", options->fresh,                                                                      //
        "from", options->from,                                                                        //
        "redo", options->redo,                                                                        //
        "max-requests", (json_int_t)options->max_requests,                                            //
        "max-tokens", cap_to_json(options->max_tokens),                                               //
        "max-dollars", cap_to_json(options->max_dollars),                                             //
        "command", request->command,                                                                  //
        "remaining", json_from_strings(request->remaining));
}

RunRequest run_request_from_json(Operation *op, const json_t *json)
{
    return (RunRequest){
        .selectors = {OPERATION_OWN(op, json_get_strings(json, "selectors"), g_strfreev),
                      OPERATION_OWN(op, json_get_strings(json, "exclude"), g_strfreev)},
        .upstream = json_get_bool(json, "upstream"),
        .only = json_get_bool(json, "only"),
        .no_wait = json_get_bool(json, "no-wait"),
        .options = {.rebuild = json_get_bool(json, "rebuild"),
                    .allow_shrink = json_get_bool(json, "allow-shrink"),
                    .reconcile = json_get_bool(json, "reconcile"),
                    .fresh = json_get_bool(json, "fresh"),
                    .from = json_get_text(json, "from"),
                    .redo = json_get_text(json, "redo"),
                    .max_requests = json_get_int(json, "max-requests"),
                    .max_tokens = cap_from_json(json_object_get(json, "max-tokens")),
                    .max_dollars = cap_from_json(json_object_get(json, "max-dollars"))},
        .command = json_get_text(json, "command"),
        .remaining = OPERATION_OWN(op, json_get_strings(json, "remaining"), g_strfreev),
    };
}

static Plan *make_plan(const ProjectSnapshot *snapshot, const RunRequest *request, GError **error)
{
    Selection selection = {
        .selectors = request->selectors,
        .upstream = request->upstream,
        .only = request->only,
        .rebuild = request->options.rebuild,
        .redo = request->options.redo != NULL,
        .from = request->options.from != NULL,
        .allow_shrink = request->options.allow_shrink,
        .reconcile = request->options.reconcile,
        .remaining = request->remaining,
    };
    return plan_new(&snapshot->facts, &selection, error);
}

/* `steps` is there even if nothing runs. */
static json_t *begin(Operation *op, const RunRequest *request, ProjectUse use, GError **error)
{
    if (!operation_project(op, use, error))
        return NULL;
    op->project->policy.no_wait = request->no_wait;
    json_t *steps = json_array();
    operation_set(op, "steps", steps);
    return steps;
}

static void add_updates(json_t *step, Project *project, const Asset *asset, States *states)
{
    const StepKind *kind = step_kind(asset->kind);
    g_autoptr(GError) left_out = NULL;
    if (kind->describe_updates && states_built(states, asset->name))
        json_object_set_new(step, "incremental", kind->describe_updates(project, asset, states, &left_out));
}

json_t *forecast_step_to_json(const Asset *asset, Action action, const char *reason)
{
    return json_pack("{s:o, s:s, s:s}", "asset", json_text(asset->name), "action", action_name(action),
                     "reason", reason);
}

void run_forecast(Operation *op, const ProjectSnapshot *snapshot, const Plan *plan, const RunOptions *options)
{
    g_autoptr(GPtrArray) verdicts = plan_forecast(plan, &snapshot->facts);
    Target target = target_live(op->project);
    RunContext run = {
        .project = op->project, .graph = snapshot->graph, .target = &target, .options = *options};
    op->project->policy.no_wait = true;
    FOR_EACH (const Verdict, verdict, verdicts) {
        const PlanItem *item = plan->items->pdata[verdict_index];
        const Asset *asset = item->node->asset;
        g_autofree char *reason = verdict_reason(verdict);
        json_t *step = forecast_step_to_json(asset, verdict->action, reason);
        if (verdict->action == ACTION_REBUILD && !verdict->restart && !strstr(reason, "--rebuild"))
            add_updates(step, op->project, asset, snapshot->facts.states);
        if (verdict->action >= ACTION_UPDATE)
            json_object_set_new(step, "estimate",
                                step_estimate(&run, item, verdict, snapshot->facts.states, op->problems));
        json_array_append_new(json_object_get(op->data, "steps"), step);
        if (asset_is_broken(asset))
            problems_copy(op->problems, asset->problems);
        problems_copy(op->problems, verdict->problems);
    }
}

const json_t *api_dry_run(Operation *op, const RunRequest *request, GError **error)
{
    json_t *steps = begin(op, request, PROJECT_TO_READ, error);
    ProjectSnapshot *snapshot = steps ? snapshot_to_read(op, error) : NULL;
    if (!snapshot)
        return NULL;
    snapshot_find_changed_files(snapshot, op->project);
    snapshot_find_refusals(snapshot);
    g_autoptr(Plan) plan = make_plan(snapshot, request, error);
    if (!plan)
        return NULL;
    run_forecast(op, snapshot, plan, &request->options);
    return steps;
}

/* Of the tables that had rows before and are not computed from others, the one that lost or changed the most.
 */
static const StepResult *most_altered(const GPtrArray *steps)
{
    const StepResult *most = NULL;
    FOR_EACH (const StepResult, step, steps) {
        const WriteCounts *counts = &step->counts;
        int64_t altered = counts->updated + counts->deleted;
        bool grew = counts->added > 0 && counts->added < step->rows;
        if ((altered || grew) && !asset_is_derived(step->asset) &&
            (!most || altered > most->counts.updated + most->counts.deleted))
            most = step;
    }
    return most;
}

static void suggest_next(Operation *op, const GPtrArray *steps)
{
    const StepResult *last_built = NULL;
    bool all_well = true;
    FOR_EACH (const StepResult, step, steps) {
        all_well &= step_succeeded(step);
        last_built = step->status == STEP_OK && step->asset->kind != ASSET_PUBLISH ? step : last_built;
        if (step->status == STEP_FAILED && step->asset->kind != ASSET_SQL && !asset_is_broken(step->asset))
            operation_next(op, "see what it printed", "croft logs %s", step->asset->name);
    }
    if (steps->len == 0)
        operation_next(op, "see how to start one", "croft help new");
    else if (last_built && all_well)
        operation_next(op, "see what it holds", "croft describe %s", last_built->asset->name);
    const StepResult *altered = most_altered(steps);
    if (altered)
        operation_next(op, "see what changed, and how to take it back", "croft changes %s",
                       altered->asset->name);
}

/* A step that is up to date never comes to look at its token. */
static void refuse_idle_token(Operation *op, const GPtrArray *steps)
{
    const char *asset = consent_granted_asset(&op->consent);
    g_autoptr(GError) stale = NULL;
    FOR_EACH (const StepResult, step, steps)
        if (g_strcmp0(step->asset->name, asset) == 0 && step_succeeded(step) && !step->asked)
            impact_gone(asset, &stale);
    if (stale)
        problems_take(op->problems, &stale);
}

static const RunResult *report(Operation *op, const Run *run, json_t *steps)
{
    RunResult *result = OPERATION_RESULT(op, RunResult);
    *result = (RunResult){run->id, .steps = OPERATION_OWN(op, g_ptr_array_new(), g_ptr_array_unref)};
    bool committed = false;
    FOR_EACH (Step, step, run->steps) {
        g_ptr_array_add(result->steps, &step->result);
        committed |= step->result.committed;
        if (op->wants_data)
            json_array_append_new(steps, step_to_json(&step->result));
    }
    g_autoptr(GError) dropped = NULL;
    if (committed)
        row_types_install(op->project, &dropped);
    operation_set(op, "runId", run->id ? json_from_id(run->id) : json_null());
    problems_copy(op->problems, run->problems);
    refuse_idle_token(op, result->steps);
    suggest_next(op, result->steps);
    return result;
}

const RunResult *run_carry_out(Operation *op, const RunRequest *request, const ProjectSnapshot *snapshot,
                               const Plan *plan)
{
    Target target = target_live(op->project);
    Run *run = run_plan(op->project, &snapshot->facts, plan, &target, &request->options, &op->consent,
                        request->command);
    OPERATION_OWN(op, run, run_free);

    if (op->consent.asked) {
        g_auto(GStrv) remaining = run_remaining(run, snapshot->graph);
        RunRequest rest = *request;
        rest.remaining = STRINGS(remaining);
        op->request = run_request_to_json(&rest);
    }
    saved_columns_follow(op->project, snapshot->graph, op->problems);
    return report(op, run, json_object_get(op->data, "steps"));
}

const RunResult *api_run(Operation *op, const RunRequest *request, GError **error)
{
    json_t *steps = begin(op, request, PROJECT_TO_WRITE, error);
    ProjectSnapshot *snapshot =
        steps && recover_project(op->project, error) ? snapshot_to_write(op, error) : NULL;
    g_autoptr(Plan) plan = snapshot ? make_plan(snapshot, request, error) : NULL;
    return plan ? run_carry_out(op, request, snapshot, plan) : NULL;
}
