#include "api/clone.h"

#include "api/backup.h"
#include "base/fault.h"
#include "plan/graph.h"
#include "project/assets.h"
#include "store/sqlite_copy.h"

#define REPLACED_SUFFIX ".replaced"

/* No step of the environment may see its tables change under it. Returns an array of Lock. */
static GPtrArray *lock_assets(const Project *project, const Graph *graph, GError **error)
{
    g_autoptr(GPtrArray) locks = g_ptr_array_new_with_free_func((GDestroyNotify)lock_release);
    FOR_EACH (const Asset, asset, graph->assets) {
        /* A SQL step has the warehouse from its start to its end, and so is waited for with that. */
        if (asset->kind == ASSET_SQL)
            continue;
        Lock *lock = project_try_asset(project, asset->name, error);
        if (!lock && !*error) {
            fail(error, PROBLEM_ASSET_BUSY, "`%s` is being built in this environment", asset->name);
            problem_hint(*error, "Clone when that run has ended.");
        }
        if (!lock)
            return NULL;
        g_ptr_array_add(locks, lock);
    }
    return g_steal_pointer(&locks);
}

/* What the environment has paid for stays saved, and what it has spent stays counted. */
static bool copy_records(const Project *origin, const Project *project, GError **error)
{
    const struct {
        AssetPath folder;
        const char *file;
        Strings merged; /* the tables whose rows are added to a file that is there */
    } records[] = {{ASSET_PATH_RESPONSES, "responses.sqlite", WORDS("responses", "batch_rows")},
                   {ASSET_PATH_SPEND, "spend.sqlite", NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(records); i++) {
        g_autofree char *folder = project_asset_path(origin, records[i].folder, NULL);
        g_autofree char *own_folder = project_asset_path(project, records[i].folder, NULL);
        g_auto(GStrv) assets = folder_list(folder);
        FOR_EACH_STRING (asset, assets) {
            g_autofree char *from = g_build_filename(folder, asset, records[i].file, NULL);
            g_autofree char *to = g_build_filename(own_folder, asset, records[i].file, NULL);
            if (file_exists(from) && !sqlite_copy(from, to, records[i].merged, error))
                return false;
        }
    }
    return true;
}

/* The old file has a second name before it loses its first, so there is a database at every moment. */
static bool install(const Project *project, const char *draft, const char *replaced, GError **error)
{
    const char *path = project->database;
    g_autofree char *log = database_log_path(path);
    g_autofree char *replaced_log = database_log_path(replaced);
    if (file_exists(path)) {
        database_remove(replaced);
        if (link(path, replaced) != 0 && !file_copy(path, replaced, error))
            return false;
        if (file_exists(log) && !file_move(log, replaced_log, error))
            return false;
    }
    path_remove(log);
    return fault_point("clone.install", error) && file_move(draft, path, error);
}

/* Failures and staged work were those of the tables that are gone. */
static void forget_old_tables(const Project *project, const Graph *graph)
{
    g_autofree char *staged = project_asset_path(project, ASSET_PATH_STAGED, NULL);
    path_remove(staged);
    g_autoptr(json_t) failures = ledger_failures(project->ledger);
    FOR_EACH (const Asset, asset, graph->assets) {
        if (json_object_get(failures, asset->name))
            ledger_forget_failure(project->ledger, asset->name);
        if (asset->kind != ASSET_SQL) {
            ledger_put(project->ledger, NOTE_FAILED_ROWS, asset->name, NULL);
            ledger_put(project->ledger, NOTE_ATTEMPTS, asset->name, NULL);
        }
    }
}

static bool copy_into(Operation *op, const Project *origin, const Graph *graph, CloneResult *result,
                      GError **error)
{
    const Project *project = op->project;
    g_autoptr(GPtrArray) asset_locks = lock_assets(project, graph, error);
    g_autoptr(Lock) lock = asset_locks ? lock_queue(warehouse_primary(project->warehouse)->lock_path, true,
                                                    &project->policy, -1, "a run in this environment", error)
                                       : NULL;
    g_autofree char *folder = g_path_get_dirname(project->database);
    if (!lock || !folder_make(folder, error))
        return false;
    g_autofree char *draft = g_strconcat(project->database, TEMP_SUFFIX, NULL);
    g_autofree char *replaced = g_strconcat(project->database, REPLACED_SUFFIX, NULL);
    if (file_exists(project->database))
        result->replaced = OPERATION_OWN(op, g_strconcat(result->to, REPLACED_SUFFIX, NULL), g_free);
    /* The responses come second, so that they have all that the copy's waiting rows refer to. */
    result->bytes = backup_draft(origin, draft, error);
    if (result->bytes < 0 || !copy_records(origin, project, error) ||
        !install(project, draft, replaced, error)) {
        database_remove(draft);
        return false;
    }
    forget_old_tables(project, graph);
    return true;
}

const CloneResult *api_clone(Operation *op, GError **error)
{
    const Project *project = operation_project(op, PROJECT_TO_WRITE, error);
    if (!project)
        return NULL;
    if (!op->environment) {
        fail(error, PROBLEM_USAGE_ERROR, "`croft clone` needs the environment to copy into");
        problem_hint(*error,
                     "Add \"environments\": {\"dev\": {}} to croft.json, and run `croft --env dev clone`.");
        return NULL;
    }
    GPtrArray *assets = assets_load(op->project, error);
    g_autoptr(Graph) graph = OPERATION_OWN(op, assets, g_ptr_array_unref) ? graph_new(assets) : NULL;
    const Project *origin = graph ? OPERATION_OWN(op,
                                                  project_open(&(ProjectAddress){.folder = project->root},
                                                               PROJECT_TO_READ, &project->policy, error),
                                                  project_close)
                                  : NULL;
    if (!origin)
        return NULL;
    CloneResult *result = OPERATION_RESULT(op, CloneResult);
    *result = (CloneResult){.from = origin->config->database, .to = project->config->database};
    if (!copy_into(op, origin, graph, result, error))
        return NULL;
    operation_set(op, "from", json_text(result->from));
    operation_set(op, "database", json_text(result->to));
    operation_set(op, "bytes", json_integer(result->bytes));
    operation_set(op, "replaced", json_text(result->replaced));
    operation_next(op, "see what differs from the code as it is now", "croft status");
    return result;
}
