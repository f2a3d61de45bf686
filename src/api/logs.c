#include "api/logs.h"

#include "api/calls.h"
#include "api/history.h"
#include "api/log_tail.h"
#include "base/file.h"
#include "base/units.h"
#include "project/assets.h"

#include <sys/stat.h>

enum {
    SHOWN_RUNS = 20,
    SHOWN_CALLS = 100,
    FOLLOW_POLL_US = 50 * 1000,
};

/* An asset whose file is gone still has its past. */
static bool require_known(Project *project, const GPtrArray *assets, const char *name, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    FOR_EACH (const Asset, asset, assets)
        g_strv_builder_add(builder, asset->name);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    if (strings_contain(STRINGS(names), name))
        return true;
    g_autoptr(json_t) runs = ledger_runs(project->ledger, name, 1);
    if (json_array_size(runs))
        return true;
    fail(error, PROBLEM_USAGE_ERROR, "there is no asset `%s`", name);
    problem_hint(*error, "`croft status` lists the project's assets.");
    return problem_suggest(*error, name, STRINGS(names));
}

static json_t *steps_of(const json_t *runs, const char *asset)
{
    json_t *found = json_array();
    FOR_EACH_JSON (run, runs) {
        FOR_EACH_JSON (step, json_object_get(run, "steps"))
            if (g_strcmp0(json_get_text(step, "asset"), asset) == 0)
                json_array_append(found, step);
    }
    return found;
}

static void list_runs(Operation *op, const LogsRequest *request, LogsResult *result)
{
    int limit = request->limit < 0 ? SHOWN_RUNS
                : request->limit   ? (int)MIN(request->limit, G_MAXINT)
                                   : G_MAXINT;
    json_t *runs = OPERATION_OWN(
        op, (request->failed ? ledger_failed_runs : ledger_runs)(op->project->ledger, request->asset, limit),
        json_decref);
    operation_set(op, "runs", history_list_to_json(runs, op->project->config->timezone));
    result->runs = runs;
    result->steps = request->asset ? OPERATION_OWN(op, steps_of(runs, request->asset), json_decref) : NULL;
}

static void add_line(json_t *lines, char *taken)
{
    g_autofree char *line = taken;
    json_array_append_new(lines, json_text(line));
}

static void add_failed_step(json_t *lines, const json_t *step, const char *timezone)
{
    g_autoptr(GError) error = history_step_error(step);
    g_autofree char *time = time_text(json_get_int(step, "finishedUs"), timezone);
    if (error)
        add_line(lines, g_strdup_printf("%s: the step at %s failed with %s: %s", json_get_text(step, "asset"),
                                        time, problem_code(error), error->message));
}

static void add_failed_rows(Project *project, const char *asset, json_t *lines, json_t *rows)
{
    g_autoptr(json_t) noted = ledger_get(project->ledger, NOTE_FAILED_ROWS, asset);
    FOR_EACH_JSON (row, noted) {
        const json_t *key = json_object_get(row, "key");
        g_autofree char *key_text = json_is_string(key) ? g_strdup(json_string_value(key)) : json_print(key);
        add_line(lines, g_strdup_printf("%s: row %s failed with %s: %s", asset, key_text,
                                        json_get_text(row, "code"), json_get_text(row, "message")));
        json_object_set_new(row, "asset", json_text(asset));
        json_array_append(rows, row);
    }
}

static void list_failures(Operation *op, const GPtrArray *assets, const char *only, json_t *lines)
{
    g_autoptr(json_t) failures = ledger_failures(op->project->ledger);
    json_t *rows = json_array();
    FOR_EACH (const Asset, asset, assets) {
        if (only && !g_str_equal(only, asset->name))
            continue;
        add_failed_rows(op->project, asset->name, lines, rows);
        add_failed_step(lines, json_object_get(failures, asset->name), op->project->config->timezone);
    }
    operation_set(op, "failedRows", rows);
}

/* By the logs themselves, since the ledger learns of a step only when it ends. */
static char *latest_asset(Project *project, const GPtrArray *assets, AssetPath log)
{
    const char *latest = NULL;
    int64_t latest_ns = 0;
    FOR_EACH (const Asset, asset, assets) {
        g_autofree char *path = project_asset_path(project, log, asset->name);
        int64_t time_ns = file_modified_ns(path);
        if (time_ns > latest_ns) {
            latest = asset->name;
            latest_ns = time_ns;
        }
    }
    return g_strdup(latest);
}

/* The log has one line of the error. The ledger has its place, hint and samples. */
static void repeat_failure(Operation *op, const char *asset)
{
    g_autoptr(json_t) failures = ledger_failures(op->project->ledger);
    g_autoptr(GError) error = history_step_error(json_object_get(failures, asset));
    if (error && !project_is_building(op->project, asset))
        problems_take_as_warning(op->problems, &error);
}

static bool has_log(Project *project, const GPtrArray *assets, const char *named)
{
    g_autofree char *path = named ? project_asset_path(project, ASSET_PATH_LOG, named) : NULL;
    g_autofree char *latest = named ? NULL : latest_asset(project, assets, ASSET_PATH_LOG);
    return named ? file_exists(path) : latest != NULL;
}

static const char *running_asset(const Project *project, const GPtrArray *assets)
{
    FOR_EACH (const Asset, asset, assets)
        if (project_is_building(project, asset->name))
            return asset->name;
    return NULL;
}

static void keep_last(json_t *lines, int64_t limit)
{
    g_autoptr(json_t) all = json_copy(lines);
    size_t count = json_array_size(all);
    json_array_clear(lines);
    for (size_t i = limit > 0 ? count - MIN(count, (size_t)limit) : 0; i < count; i++)
        json_array_append(lines, json_array_get(all, i));
}

/* The lock is looked at first, so that what a step writes just before it ends is not missed. */
static bool read_log(Project *project, AssetPath log, const char *asset, const LogsRequest *request,
                     json_t *lines, GError **error)
{
    g_autofree char *path = project_asset_path(project, log, asset);
    g_autoptr(LogTail) tail = log_tail_new(path);
    for (bool first = true;; first = false) {
        bool goes_on = request->follow && project_is_building(project, asset);
        if (!log_tail_read(tail, !goes_on, lines, error))
            return false;
        if (first)
            keep_last(lines, request->limit);
        if (request->follow && request->show &&
            (!request->show(request->listener, lines, error) || json_array_clear(lines)))
            return false;
        if (!goes_on)
            return true;
        g_usleep(FOLLOW_POLL_US);
        if (!cancel_check(project->cancel, error))
            return false;
    }
}

static bool read_last_log(Operation *op, const LogsRequest *request, const GPtrArray *assets, json_t *lines,
                          LogsResult *result, GError **error)
{
    const char *named =
        request->asset || !request->follow ? request->asset : running_asset(op->project, assets);
    named = OPERATION_OWN(op, g_strdup(named), g_free);
    bool starting = request->follow && named && project_is_building(op->project, named);
    bool preview = request->preview || !(starting || has_log(op->project, assets, named));
    AssetPath log = preview ? ASSET_PATH_PREVIEW_LOG : ASSET_PATH_LOG;
    const char *asset = result->asset =
        named ? named : OPERATION_OWN(op, latest_asset(op->project, assets, log), g_free);
    if (asset && !read_log(op->project, log, asset, request, lines, error))
        return false;
    operation_set(op, "asset", json_text(asset));
    if (asset && !request->preview)
        repeat_failure(op, asset);
    return true;
}

static bool check_request(const LogsRequest *request, GError **error)
{
    if (request->follow && (request->runs || request->failed))
        return fail(error, PROBLEM_USAGE_ERROR,
                    "--follow shows a step's log, and goes with neither --runs nor --failed");
    if (request->where && !request->calls)
        return fail(error, PROBLEM_USAGE_ERROR, "--where chooses among calls, and needs --calls");
    if (request->calls &&
        (!request->asset || request->follow || request->runs || request->failed || request->preview))
        return fail(error, PROBLEM_USAGE_ERROR,
                    "--calls needs an asset, and goes with only --where and --limit");
    return true;
}

static bool list_calls(Operation *op, const LogsRequest *request, LogsResult *result, GError **error)
{
    json_t *calls = calls_find(op->project, request->asset, request->where, error);
    if (!calls)
        return false;
    result->all_calls = (int64_t)json_array_size(calls);
    keep_last(calls, request->limit < 0 ? SHOWN_CALLS : request->limit);
    operation_set(op, "calls", calls);
    operation_set(op, "total", json_integer(result->all_calls));
    result->calls = calls;
    return true;
}

const LogsResult *api_logs(Operation *op, const LogsRequest *request, GError **error)
{
    if (!check_request(request, error))
        return NULL;
    Project *project = operation_project(op, PROJECT_TO_READ, error);
    g_autoptr(GPtrArray) assets = project ? assets_load(project, error) : NULL;
    if (!assets || (request->asset && !require_known(project, assets, request->asset, error)))
        return NULL;
    g_autoptr(GError) unknown = NULL;
    g_autoptr(States) states = warehouse_peek(project->warehouse, &unknown);
    if (states)
        project_spare_names(project, states);
    LogsResult *result = OPERATION_RESULT(op, LogsResult);
    if (request->calls)
        return list_calls(op, request, result, error) ? result : NULL;
    if (request->runs) {
        list_runs(op, request, result);
        return result;
    }

    g_autoptr(json_t) lines = json_array();
    if (request->failed) {
        list_failures(op, assets, request->asset, lines);
        keep_last(lines, request->limit);
    } else if (!read_last_log(op, request, assets, lines, result, error)) {
        return NULL;
    }
    operation_set(op, "lines", json_incref(lines));
    result->lines = lines;
    return result;
}
