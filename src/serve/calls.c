#include "serve/calls.h"

#include "api/activity.h"
#include "api/asset_code.h"
#include "api/changes.h"
#include "api/check_results.h"
#include "api/describe.h"
#include "api/lineage.h"
#include "api/logs.h"
#include "api/overview.h"
#include "api/profile.h"
#include "api/runs.h"
#include "api/status.h"

enum {
    CHANGED_ROWS = 50,
    LOG_LINES = 1000,
};

static const char *asset(const json_t *params)
{
    return json_get_text(params, "asset");
}

static bool status(Operation *op, const json_t *params, GError **error)
{
    (void)params;
    return api_status(op, &(StatusRequest){0}, error);
}

static bool overview(Operation *op, const json_t *params, GError **error)
{
    (void)params;
    return api_overview(op, error);
}

static bool tables(Operation *op, const json_t *params, GError **error)
{
    (void)params;
    return api_tables(op, error);
}

static bool activity(Operation *op, const json_t *params, GError **error)
{
    operation_set(op, "canAct", json_boolean(json_get_bool(params, "acting")));
    return api_activity(op, json_get_bool(params, "acting"), error);
}

static bool runs(Operation *op, const json_t *params, GError **error)
{
    return api_runs(op, json_get_text(params, "newest"), error);
}

static bool run_steps(Operation *op, const json_t *params, GError **error)
{
    return api_run_steps(op, json_get_text(params, "run"), error);
}

static bool asset_steps(Operation *op, const json_t *params, GError **error)
{
    return api_asset_steps(op, asset(params), error);
}

static bool code(Operation *op, const json_t *params, GError **error)
{
    return api_asset_code(op, asset(params), error);
}

static bool describe(Operation *op, const json_t *params, GError **error)
{
    return api_describe(op, &(DescribeRequest){asset(params)}, error);
}

static bool profile(Operation *op, const json_t *params, GError **error)
{
    return api_profile(op, asset(params), error);
}

static bool checks(Operation *op, const json_t *params, GError **error)
{
    return api_check_results(op, asset(params), error);
}

static bool changes(Operation *op, const json_t *params, GError **error)
{
    return api_changes(op, &(ChangesRequest){asset(params), json_get_text(params, "run"), CHANGED_ROWS},
                       error);
}

static bool lineage(Operation *op, const json_t *params, GError **error)
{
    return api_column_lineage(op, json_get_text(params, "column"), error);
}

static bool logs(Operation *op, const json_t *params, GError **error)
{
    const char *show = json_get_text(params, "show");
    LogsRequest request = {.asset = asset(params),
                           .failed = g_strcmp0(show, "failed") == 0,
                           .preview = g_strcmp0(show, "preview") == 0,
                           .calls = g_strcmp0(show, "calls") == 0,
                           .limit = LOG_LINES};
    return api_logs(op, &request, error);
}

static bool stop(Operation *op, const json_t *params, GError **error)
{
    return api_stop(op, json_get_text(params, "run"), error);
}

static bool decline(Operation *op, const json_t *params, GError **error)
{
    return api_decline(op, json_get_text(params, "token"), error);
}

const Call CALLS[] = {
    {"/status", "status", .carry_out = status},
    {"/page/overview", "status", .carry_out = overview},
    {"/page/tables", "tables", .carry_out = tables},
    {"/page/activity", "activity", .carry_out = activity},
    {"/page/runs", "runs", .carry_out = runs},
    {"/page/run-steps", "runs", run_steps, .needs = "run"},
    {"/page/asset-steps", "runs", asset_steps, .needs = "asset"},
    {"/page/code", "code", code, .needs = "asset"},
    {"/page/logs", "logs", logs, .needs = "asset"},
    {"/page/describe", "describe", describe, "asset", .reads_rows = true},
    {"/page/profile", "profile", profile, "asset", .reads_rows = true},
    {"/page/checks", "checks", checks, "asset", .reads_rows = true},
    {"/page/changes", "changes", changes, "asset", .reads_rows = true},
    {"/page/lineage", "graph", lineage, "column", .reads_rows = true},
    {"/page/stop", "stop", stop, "run", .acts = true},
    {"/page/decline", "decline", decline, "token", .acts = true},
    {0},
};

bool call_carry_out(const Call *call, Operation *op, const char *params, GError **error)
{
    g_autoptr(json_t) json = json_loads(params, 0, NULL);
    if (!call->needs || json_get_text(json, call->needs))
        return call->carry_out(op, json, error);
    fail(error, PROBLEM_USAGE_ERROR, "%s needs `%s`", call->path, call->needs);
    return problem_hint(*error, "Add ?%s= and its value to the path.", call->needs);
}
