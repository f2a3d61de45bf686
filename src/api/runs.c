#include "api/runs.h"

#include "api/changes.h"
#include "api/history.h"

enum {
    PAGE_RUNS = 50,
    NAMED_ASSETS = 6,
    ASSET_STEPS = 200,
};

static json_t *summarise(const json_t *run, const char *timezone)
{
    json_t *counts = json_pack("{s:i, s:i, s:i}", "ok", 0, "failed", 0, "skipped", 0);
    json_t *assets = json_array();
    FOR_EACH_JSON (step, json_object_get(run, "steps")) {
        const char *status = json_get_text(step, "status");
        json_object_set_new(counts, status, json_integer(json_get_int(counts, status) + 1));
        if (step_index < NAMED_ASSETS)
            json_array_append(assets, json_object_get(step, "asset"));
    }
    g_autoptr(json_t) summary = json_copy((json_t *)run);
    json_object_del(summary, "steps");
    json_object_set_new(summary, "counts", counts);
    json_object_set_new(summary, "assets", assets);
    return history_to_json(summary, timezone);
}

bool api_runs(Operation *op, const char *newest, GError **error)
{
    int64_t newest_id = G_MAXINT64;
    Project *project = operation_project(op, PROJECT_TO_READ, error);
    if (!project || (newest && !run_id_parse(newest, &newest_id, error)))
        return false;
    g_autoptr(json_t) runs = ledger_runs_from(project->ledger, newest_id, PAGE_RUNS + 1);
    json_t *listed = json_array();
    for (size_t i = 0; i < MIN(json_array_size(runs), PAGE_RUNS); i++)
        json_array_append_new(listed, summarise(json_array_get(runs, i), project->config->timezone));
    operation_set(op, "runs", listed);
    operation_set(op, "older", json_text(json_get_text(json_array_get(runs, PAGE_RUNS), "runId")));
    return true;
}

bool api_run_steps(Operation *op, const char *run, GError **error)
{
    int64_t id = 0;
    Project *project = operation_project(op, PROJECT_TO_READ, error);
    if (!project || !run_id_parse(run, &id, error))
        return false;
    g_autoptr(json_t) runs = ledger_runs_from(project->ledger, id, 1);
    const json_t *found = json_array_get(runs, 0);
    if (!found || g_ascii_strtoll(json_get_text(found, "runId"), NULL, 10) != id) {
        fail(error, PROBLEM_USAGE_ERROR, "there is no run %" G_GINT64_FORMAT " in the history", id);
        return problem_hint(*error,
                            "The history has the last 90 days, but no scheduled run that did nothing.");
    }
    json_object_update_new(op->data, history_to_json(found, project->config->timezone));
    return true;
}

bool api_asset_steps(Operation *op, const char *asset, GError **error)
{
    Project *project = operation_project(op, PROJECT_TO_READ, error);
    if (!project)
        return false;
    g_autoptr(json_t) steps = ledger_steps(project->ledger, asset, ASSET_STEPS);
    operation_set(op, "steps", history_list_to_json(steps, project->config->timezone));
    return true;
}
