#include "base/file.h"
#include "cli/history.h"
#include "cli/invocation.h"
#include "cli/terminal/units.h"
#include "project/assets.h"

#include <sys/stat.h>

enum {
    SHOWN_RUNS = 20,
    SEARCHED_RUNS = 1000,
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

static bool has_failure(const json_t *run, const char *asset)
{
    const json_t *steps = json_object_get(run, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        if (g_strcmp0(json_get_text(step, "status"), "failed") == 0 &&
            (!asset || g_strcmp0(json_get_text(step, "asset"), asset) == 0))
            return true;
    }
    return false;
}

static json_t *steps_of(const json_t *runs, const char *asset)
{
    json_t *found = json_array();
    for (size_t r = 0; r < json_array_size(runs); r++) {
        const json_t *steps = json_object_get(json_array_get(runs, r), "steps");
        for (size_t i = 0; i < json_array_size(steps); i++)
            if (g_strcmp0(json_get_text(json_array_get(steps, i), "asset"), asset) == 0)
                json_array_append(found, json_array_get(steps, i));
    }
    return found;
}

static void show_runs(Invocation *call, const char *asset)
{
    const char *timezone = call->project->config->timezone;
    bool only_failed = invocation_flag(call, "failed");
    size_t limit = (size_t)MIN(invocation_count(call, "limit", SHOWN_RUNS), G_MAXINT);
    limit = limit ? limit : G_MAXINT;

    g_autoptr(json_t) all =
        ledger_runs(call->project->ledger, asset, only_failed ? SEARCHED_RUNS : (int)limit);
    g_autoptr(json_t) runs = json_array();
    json_t *listed = json_array();
    for (size_t i = 0; i < json_array_size(all) && json_array_size(runs) < limit; i++) {
        json_t *run = json_array_get(all, i);
        if (only_failed && !has_failure(run, asset))
            continue;
        json_array_append(runs, run);
        json_array_append_new(listed, history_to_json(run, timezone));
    }
    invocation_set(call, "runs", listed);

    g_autoptr(json_t) steps = asset ? steps_of(runs, asset) : NULL;
    if (!json_array_size(runs))
        page_line(call->out, STYLE_PLAIN, "There are no %sruns on record.", only_failed ? "failed " : "");
    else if (asset)
        history_draw_steps(call->out, steps, 0, timezone);
    else
        history_draw_runs(call->out, runs, timezone);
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
    for (size_t i = 0; i < json_array_size(noted); i++) {
        json_t *row = json_array_get(noted, i);
        const json_t *key = json_object_get(row, "key");
        g_autofree char *key_text = json_is_string(key) ? g_strdup(json_string_value(key)) : json_print(key);
        add_line(lines, g_strdup_printf("%s: row %s failed with %s: %s", asset, key_text,
                                        json_get_text(row, "code"), json_get_text(row, "message")));
        json_object_set_new(row, "asset", json_text(asset));
        json_array_append(rows, row);
    }
}

static void list_failures(Invocation *call, const GPtrArray *assets, const char *only, json_t *lines)
{
    g_autoptr(json_t) failures = ledger_failures(call->project->ledger);
    json_t *rows = json_array();
    FOR_EACH (const Asset, asset, assets) {
        if (only && !g_str_equal(only, asset->name))
            continue;
        add_failed_rows(call->project, asset->name, lines, rows);
        add_failed_step(lines, json_object_get(failures, asset->name), call->project->config->timezone);
    }
    invocation_set(call, "failedRows", rows);
}

/* By the logs themselves, since the ledger learns of a step only when it ends. */
static char *latest_asset(Project *project, const GPtrArray *assets, AssetPath log)
{
    const char *latest = NULL;
    int64_t latest_ns = 0;
    FOR_EACH (const Asset, asset, assets) {
        g_autofree char *path = project_asset_path(project, log, asset->name);
        struct stat info;
        int64_t time_ns =
            stat(path, &info) == 0 ? info.st_mtim.tv_sec * 1000000000 + info.st_mtim.tv_nsec : 0;
        if (time_ns > latest_ns) {
            latest = asset->name;
            latest_ns = time_ns;
        }
    }
    return g_strdup(latest);
}

/* The log has one line of the error. The ledger has its place, hint and samples. */
static void recall_failure(Invocation *call, const char *asset)
{
    g_autoptr(json_t) failures = ledger_failures(call->project->ledger);
    g_autoptr(GError) error = history_step_error(json_object_get(failures, asset));
    if (error && !project_is_building(call->project, asset))
        problem_fields(problems_take(call->problems, &error))->severity = SEVERITY_WARNING;
}

static bool has_log(Project *project, const GPtrArray *assets, const char *named)
{
    g_autofree char *path = named ? project_asset_path(project, ASSET_PATH_LOG, named) : NULL;
    g_autofree char *latest = named ? NULL : latest_asset(project, assets, ASSET_PATH_LOG);
    return named ? file_exists(path) : latest != NULL;
}

static bool read_log(Project *project, AssetPath log, const char *asset, json_t *lines, GError **error)
{
    g_autofree char *path = project_asset_path(project, log, asset);
    g_autofree char *bytes = NULL;
    gsize length = 0;
    if (file_exists(path) && !g_file_get_contents(path, &bytes, &length, error))
        return fail_as(error, PROBLEM_IO_ERROR);
    g_autofree char *text = g_utf8_make_valid(bytes ? bytes : "", (gssize)length);
    for (char *rest = text; rest && *rest;)
        json_array_append_new(lines, json_string(strsep(&rest, "\n")));
    return true;
}

static void show_lines(Invocation *call, const json_t *lines, const char *when_empty)
{
    size_t count = json_array_size(lines);
    size_t limit = (size_t)invocation_count(call, "limit", 0);
    json_t *shown = json_array();
    for (size_t i = limit && limit < count ? count - limit : 0; i < count; i++) {
        const char *line = json_string_value(json_array_get(lines, i));
        json_array_append(shown, json_array_get(lines, i));
        page_block(call->out, STYLE_PLAIN, 0, *line ? line : "\n");
    }
    invocation_set(call, "lines", shown);
    if (!count && !call->json) {
        g_autoptr(Page) aside = page_new(STDERR_FILENO, NULL);
        page_line(aside, STYLE_FAINT, "%s", when_empty);
        page_flush(aside);
    }
}

static bool show_logs(Invocation *call, GError **error)
{
    const char *named = call->arguments[0];
    Project *project = invocation_project(call, PROJECT_TO_READ, error);
    g_autoptr(GPtrArray) assets = project ? assets_load(project, error) : NULL;
    if (!assets || (named && !require_known(project, assets, named, error)))
        return false;
    if (invocation_flag(call, "runs")) {
        show_runs(call, named);
        return true;
    }

    g_autoptr(json_t) lines = json_array();
    if (invocation_flag(call, "failed")) {
        list_failures(call, assets, named, lines);
        show_lines(call, lines, "Nothing has failed.");
        return true;
    }
    bool preview = invocation_flag(call, "preview") || !has_log(project, assets, named);
    AssetPath log = preview ? ASSET_PATH_PREVIEW_LOG : ASSET_PATH_LOG;
    g_autofree char *asset = named ? g_strdup(named) : latest_asset(project, assets, log);
    if (asset && !read_log(project, log, asset, lines, error))
        return false;
    invocation_set(call, "asset", json_text(asset));
    if (asset && !invocation_flag(call, "preview"))
        recall_failure(call, asset);
    if (asset && !named && call->out->terminal)
        page_line(call->out, STYLE_STRONG, "The log of %s", asset);
    show_lines(call, lines, "There is no log yet: a step writes one when it runs.");
    return true;
}

const Command command_logs = {
    .name = "logs",
    .summary = "show what an asset's last step printed, or list past runs",
    .about = "Without an asset it shows the step that wrote to its log last. It never waits, so it also "
             "shows a running step's log so far.",
    .arguments = ARGUMENTS({"ASSET", .kind = WORD_ASSET, .optional = true}),
    .options =
        OPTIONS({"runs", .help = "list past runs, newest first"},
                {"preview", .help = "show the log of the last preview, not of the last run"},
                {"failed", .help = "show only failures: rows and steps or, with --runs, runs"},
                {"limit", "N", "show the last N lines or runs, 0 for all (default: all lines, 20 runs)",
                 .kind = WORD_COUNT}),
    .examples = WORDS("croft logs labels", "croft logs labels --failed", "croft logs --runs"),
    .run = show_logs,
};
