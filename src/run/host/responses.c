#include "run/host/responses.h"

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

/* ?1 is now, ?2 is the asset's `reuse` ago, and ?3 is UNCOMMITTED_DAYS ago. */
#define NOT_REUSABLE "keep_until < ?1 AND id < ?2"
static const char *const EXPIRE[] = {
    "DELETE FROM responses WHERE id < ?3 AND " NOT_REUSABLE,
    "UPDATE responses SET owner = NULL WHERE id < ?3 AND owner >= ''",
    NULL,
};
#define RELEASE(which)                                                          \
    {                                                                           \
        "UPDATE responses SET owner = NULL WHERE owner >= '' AND " which,       \
            "DELETE FROM responses WHERE owner IS NULL AND " NOT_REUSABLE, NULL \
    }
static const char *const AFTER_RUN[] = RELEASE("previewed = 0");
static const char *const AFTER_REBUILD[] = RELEASE("previewed <> 1");

/* Returns what sqlite3_step does. */
static int execute(sqlite3 *db, const char *sql, int64_t reuse_ms)
{
    int64_t now_us = g_get_real_time();
    int64_t times_us[] = {now_us, now_us - reuse_ms * 1000, now_us - UNCOMMITTED_DAYS * G_TIME_SPAN_DAY};
    g_autoptr(sqlite3_stmt) statement = NULL;
    sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
    for (int i = 0; i < (int)G_N_ELEMENTS(times_us) && i < sqlite3_bind_parameter_count(statement); i++)
        sqlite3_bind_int64(statement, i + 1, times_us[i]);
    return statement ? sqlite3_step(statement) : SQLITE_ERROR;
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

/* Runs the statements on a store, if there is one, and returns whether they leave it empty. */
static bool clear(const char *folder, Strings statements, int64_t reuse_ms)
{
    g_autoptr(sqlite3) db = store_open(folder);
    if (!db)
        return false;
    sqlite3_exec(db, "PRAGMA synchronous = NORMAL", NULL, NULL, NULL);
    FOR_EACH_STRING (sql, statements)
        execute(db, sql, reuse_ms);
    return execute(db, "SELECT 1 FROM responses", 0) == SQLITE_DONE;
}

/* The key of the input that each() takes in batches; NULL without `batch`. */
static json_t *batch_key(const Step *step)
{
    const Asset *asset = step->asset;
    const Node *input = asset->code->batch > 0 ? graph_find(step->run->graph, asset->inputs[0]) : NULL;
    return input ? json_from_strings(STRINGS(input->asset->key)) : NULL;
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
        if (clear(folder, EXPIRE, own ? asset->code->reuse_ms : 0) && own && !step->run->flags.preview)
            path_remove(folder);
    }
    g_autofree char *folder = g_build_filename(stores, asset->name, NULL);
    return json_pack("{s:o, s:b, s:I, s:b, s:b, s:o*, s:b}", "folder", json_text(folder), "fresh",
                     step->run->flags.fresh, "reuseMs", (json_int_t)asset->code->reuse_ms, "rebuilds",
                     step->restart, "expected", asset->requests, "batchKey", batch_key(step), "faults",
                     CHECKED_BUILD);
}

int64_t responses_count(const Step *step, int64_t since_us)
{
    g_autofree char *folder = project_asset_path(step->project, ASSET_PATH_RESPONSES, step->asset->name);
    g_autoptr(sqlite3) db = store_open(folder);
    g_autoptr(sqlite3_stmt) count = NULL;
    if (!db || sqlite3_prepare_v2(db, "SELECT count(*) FROM responses INDEXED BY by_owner WHERE id >= ?", -1,
                                  &count, NULL) != SQLITE_OK)
        return 0;
    sqlite3_bind_int64(count, 1, since_us);
    return sqlite3_step(count) == SQLITE_ROW ? sqlite3_column_int64(count, 0) : 0;
}

void responses_mention(const Step *step, Problem *problem)
{
    if (problem_is(problem, PROBLEM_INTERRUPTED) && responses_count(step, 0) > 0)
        problem_hint(problem,
                     "Run again%s to go on: the answers that arrived are saved, and are not paid for again.",
                     step->run->flags.fresh ? " without --fresh" : "");
}

void host_release_responses(Step *step, bool rebuilt)
{
    g_autofree char *folder = project_asset_path(step->project, ASSET_PATH_RESPONSES, step->asset->name);
    if (!step->run->flags.preview &&
        clear(folder, rebuilt ? AFTER_REBUILD : AFTER_RUN, step->asset->code->reuse_ms))
        path_remove(folder);
}
