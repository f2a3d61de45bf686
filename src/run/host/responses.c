#include "run/host/responses.h"

#include "base/embedded.h"
#include "base/fault.h"
#include "base/file.h"
#include "project/code_asset.h"

#include <sqlite3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

enum {
    UNCOMMITTED_DAYS = 7,
    BUSY_WAIT_MS = 2000,
};

/* Runs a section of responses.sql, and returns the first value of its last statement; -1 if that fails. */
static int64_t execute(sqlite3 *db, const char *section, int64_t reuse_ms, int64_t saved_since_us)
{
    g_autofree char *heading = g_strdup_printf("-- name: %s\n", section);
    const char *sql = strstr(embedded_text("runtime/net/responses.sql"), heading) + strlen(heading);
    int64_t now_us = g_get_real_time();
    int64_t value = -1;
    for (const char *end = strstr(sql, ";\n\n"); sql[strspn(sql, "\n")] && (!end || sql < end);) {
        g_autoptr(sqlite3_stmt) statement = NULL;
        if (sqlite3_prepare_v2(db, sql, -1, &statement, &sql) != SQLITE_OK)
            return -1;
        sqlite3_bind_int64(statement, sqlite3_bind_parameter_index(statement, ":now"), now_us);
        sqlite3_bind_int64(statement, sqlite3_bind_parameter_index(statement, ":reuse_since"),
                           now_us - reuse_ms * 1000);
        sqlite3_bind_int64(statement, sqlite3_bind_parameter_index(statement, ":saved_since"),
                           saved_since_us);
        value = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : -1;
    }
    return value;
}

/* NULL when the folder has no store. */
static sqlite3 *store_open(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "responses.sqlite", NULL);
    g_autoptr(sqlite3) db = NULL;
    if (sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK)
        return NULL;
    sqlite3_busy_timeout(db, BUSY_WAIT_MS);
    return g_steal_pointer(&db);
}

/* Runs the section on a store, if there is one, and returns whether that leaves it empty. */
static bool clear(const char *folder, const char *section, int64_t reuse_ms)
{
    g_autoptr(sqlite3) db = store_open(folder);
    if (!db)
        return false;
    sqlite3_exec(db, "PRAGMA synchronous = NORMAL", NULL, NULL, NULL);
    execute(db, section, reuse_ms, g_get_real_time() - UNCOMMITTED_DAYS * G_TIME_SPAN_DAY);
    return execute(db, "any", 0, 0) == 0;
}

static json_t *input_keys(const Step *step)
{
    g_autoptr(GError) met_again_by_the_step = NULL;
    g_autoptr(States) states = warehouse_states(step->project->warehouse, &met_again_by_the_step);
    json_t *keys = json_object();
    FOR_EACH_STRING (name, step->asset->inputs) {
        const Node *input = graph_find(step->run->graph, name);
        const TableState *state = states ? states_built(states, name) : NULL;
        Strings key = input ? asset_key(input->asset, state) : state ? STRINGS(state->key) : NULL;
        json_object_set_new(keys, name, json_from_strings(key));
    }
    return keys;
}

json_t *responses_prepare(const Step *step)
{
    const Asset *asset = step->asset;
    g_autofree char *stores = project_asset_path(step->project, ASSET_PATH_RESPONSES, NULL);
    g_auto(GStrv) names = folder_list(stores);
    FOR_EACH_STRING (name, names) {
        /* Another asset's store may be in use, and so may a preview's own: neither is removed. Another's
         * keeps what its `reuse` asked. */
        bool own = g_str_equal(name, asset->name);
        g_autofree char *folder = g_build_filename(stores, name, NULL);
        if (clear(folder, "expire", own ? asset->code->reuse_ms : 0) && own && step->target->durable)
            path_remove(folder);
    }
    g_autofree char *folder = g_build_filename(stores, asset->name, NULL);
    return json_pack("{s:o, s:b, s:I, s:b, s:b, s:o, s:s*, s:b}", "folder", json_text(folder), "fresh",
                     step->run->options.fresh, "reuseMs", (json_int_t)asset->code->reuse_ms, "rebuilds",
                     step->restart, "expected", asset->requests, "keys", input_keys(step), "batched",
                     asset->code->batch > 0 ? asset->inputs[0] : NULL, "faults", CHECKED_BUILD);
}

static int64_t count(const Step *step, const char *section, int64_t since_us)
{
    g_autofree char *folder = project_asset_path(step->project, ASSET_PATH_RESPONSES, step->asset->name);
    g_autoptr(sqlite3) db = store_open(folder);
    int64_t found = db ? execute(db, section, 0, since_us) : 0;
    return MAX(found, 0);
}

int64_t responses_count(const Step *step, int64_t since_us)
{
    return count(step, "count", since_us);
}

int64_t responses_count_uncommitted(const Step *step, int64_t since_us)
{
    return count(step, "count uncommitted", since_us);
}

void responses_mention(const Step *step, Problem *problem)
{
    if (problem_is(problem, PROBLEM_INTERRUPTED) && responses_count(step, 0) > 0)
        problem_hint(problem,
                     "Run again%s to go on: the answers that arrived are saved, and are not paid for again.",
                     step->run->options.fresh ? " without --fresh" : "");
}

void responses_release(Step *step, bool rebuilt)
{
    g_autofree char *folder = project_asset_path(step->project, ASSET_PATH_RESPONSES, step->asset->name);
    if (step->target->durable && clear(folder, rebuilt ? "release after a rebuild" : "release after a run",
                                       step->asset->code->reuse_ms))
        path_remove(folder);
}
