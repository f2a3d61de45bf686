#include "project/project.h"

#include "base/file.h"
#include "store/database_file.h"
#include "store/replica/pool.h"
#include "store/replica/read_copy.h"

char *project_state_folder(const char *environment)
{
    return environment ? g_build_filename(".croft", "environments", environment, NULL) : g_strdup(".croft");
}

char *project_state_path(const Project *project, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *name = g_strdup_vprintf(format, args);
    va_end(args);
    return g_build_filename(project->state, name, NULL);
}

char *project_shared_path(const Project *project, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *name = g_strdup_vprintf(format, args);
    va_end(args);
    return g_build_filename(project->shared, name, NULL);
}

const char *project_reserves(const Project *project, const char *path)
{
    FOR_EACH_STRING (database, project->config->databases) {
        if (file_leads_to_same(path, database))
            return "it is the project's database";
        g_autofree char *log = database_log_path(database);
        g_autofree char *draft = g_strconcat(database, TEMP_SUFFIX, NULL);
        g_autofree char *copy = read_copy_path(database);
        FOR_EACH_STRING (beside, WORDS(log, draft, copy))
            if (file_leads_to_same(path, beside))
                return "croft keeps a file of that name beside the database";
    }
    g_autofree char *own = project_shared_path(project, "/");
    return g_str_has_prefix(path, own) ? ".croft/ is croft's own folder" : NULL;
}

char *project_asset_path(const Project *project, AssetPath which, const char *asset)
{
    static const char *const folders[] = {[ASSET_PATH_LOG] = "logs",
                                          [ASSET_PATH_PREVIEW_LOG] = "logs",
                                          [ASSET_PATH_STAGED] = "kept",
                                          [ASSET_PATH_RESPONSES] = "responses",
                                          [ASSET_PATH_SPEND] = "spend"};
    const char *ending = which == ASSET_PATH_LOG           ? ".log"
                         : which == ASSET_PATH_PREVIEW_LOG ? ".preview.log"
                                                           : "";
    return asset ? project_state_path(project, "%s/%s%s", folders[which], asset, ending)
                 : project_state_path(project, "%s", folders[which]);
}

static char *asset_lock_path(const Project *project, const char *asset)
{
    return project_state_path(project, "locks/%s.asset", asset);
}

Lock *project_try_asset(const Project *project, const char *asset, GError **error)
{
    g_autofree char *path = asset_lock_path(project, asset);
    return lock_try(path, true, error);
}

Lock *project_wait_for_asset(const Project *project, const char *asset, GError **error)
{
    g_autofree char *path = asset_lock_path(project, asset);
    g_autofree char *what = g_strdup_printf("another croft command to finish with `%s`", asset);
    return lock_wait(path, &project->policy, what, error);
}

GPtrArray *project_wait_for_assets(const Project *project, Strings sorted, GError **error)
{
    g_autoptr(GPtrArray) locks = g_ptr_array_new_with_free_func((GDestroyNotify)lock_release);
    FOR_EACH_STRING (name, sorted) {
        Lock *lock = project_wait_for_asset(project, name, error);
        if (!lock)
            return NULL;
        g_ptr_array_add(locks, lock);
    }
    return g_steal_pointer(&locks);
}

bool project_is_building(const Project *project, const char *asset)
{
    g_autofree char *path = asset_lock_path(project, asset);
    return lock_is_held(path, true);
}

/* A scratch folder is in use while its lock file, which stands beside it and is made first, is locked. */
static bool open_scratch(Project *project, GError **error)
{
    g_autofree char *id = g_strdup_printf("%d-%08x", (int)getpid(), g_random_int());
    g_autofree char *lock_path = project_shared_path(project, "scratch/%s.lock", id);
    g_autoptr(GError) unlockable = NULL;
    project->scratch_lock = lock_try(lock_path, true, &unlockable);
    project->scratch = project_shared_path(project, "scratch/%s", id);
    if (project->scratch_lock && g_mkdir_with_parents(project->scratch, 0700) == 0)
        return true;
    path_remove(lock_path);
    /* A project that cannot be written can still be looked at. */
    g_free(project->scratch);
    project->scratch = g_dir_make_tmp("croft-XXXXXX", error);
    if (project->scratch)
        return true;
    /* The temporary folder may be on the same full disk, and queries and alerts must outlast that. */
    g_autofree char *in_memory = g_strdup(MEMORY_FOLDER "/croft-XXXXXX");
    if (!g_mkdtemp(in_memory))
        return fail_as(error, PROBLEM_IO_ERROR);
    g_clear_error(error);
    project->scratch = g_steal_pointer(&in_memory);
    return true;
}

void project_spare_names(Project *project, States *states)
{
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, states);
    for (const TableState *state; g_hash_table_iter_next(&iter, NULL, (gpointer *)&state);) {
        secrets_spare_name(project->secrets, state->name);
        secrets_spare_columns(project->secrets, state->columns);
    }
}

GStrv project_live_scratch(const Project *project)
{
    g_autofree char *folder = project_shared_path(project, "scratch");
    g_auto(GStrv) names = folder_list(folder);
    GStrv live = NULL;
    FOR_EACH_STRING (name, names) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *lock_path = g_strconcat(path, ".lock", NULL);
        if (lock_is_held(lock_path, true))
            strings_add(&live, path);
    }
    return live;
}

void project_tidy_scratch(const Project *project)
{
    g_autofree char *folder = project_shared_path(project, "scratch");
    g_auto(GStrv) names = folder_list(folder);
    FOR_EACH_STRING (name, names) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *lock_path =
            g_str_has_suffix(name, ".lock") ? g_strdup(path) : g_strconcat(path, ".lock", NULL);
        /* A lock file is there a moment before it is locked, and its name says whose it is. */
        g_autofree char *owner = g_strdup_printf("/proc/%d", (int)g_ascii_strtoll(name, NULL, 10));
        if (!lock_is_held(lock_path, true) && !(g_str_equal(path, lock_path) && file_exists(owner)))
            path_remove(path);
    }
}

void project_update_replicas(Project *project, Problems *warnings)
{
    const Primary *primary = warehouse_primary(project->warehouse);
    g_autofree char *database = g_canonicalize_filename(project->config->database, project->root);
    g_autofree char *path = read_copy_path(database);
    g_autoptr(GError) error = NULL;
    if (!project->config->read_copy) {
        read_copy_abandon(primary, path);
    } else if (!read_copy_update(primary, path, &project->policy, &error)) {
        problem_effect(error, "The read copy may be behind the tables, until the next run.");
        problems_take_as_warning(warnings, &error);
    }
    replica_pool_tidy(primary);
}

/* DuckDB's sandbox judges a glob as it is written. So it must also know a folder as paths_anchor spells it.
 */
static char *as_glob(const char *folder)
{
    GString *glob = g_string_new(NULL);
    for (const char *at = folder; *at; at++)
        g_string_append_printf(glob, strchr("*?[", *at) ? "[%c]" : "%c", *at);
    return g_string_free(glob, FALSE);
}

static Duck *new_duck(const Project *project, const char *preview, const char *replicas)
{
    g_autofree char *files = g_build_filename(project->root, "files", NULL);
    g_autofree char *files_glob = as_glob(files);
    g_autofree char *staged = project_asset_path(project, ASSET_PATH_STAGED, NULL);
    g_autofree char *spill = g_build_filename(project->scratch, "spill", NULL);
    g_autofree char *temp = g_strconcat(project->database, TEMP_SUFFIX, NULL);
    g_autofree char *preview_temp = g_strconcat(preview, TEMP_SUFFIX, NULL);
    Strings folders[] = {
        [PROJECT_TO_READ] = WORDS(project->scratch, replicas, files, files_glob),
        [PROJECT_TO_COMPARE] = WORDS(project->scratch, replicas, project->trash),
        [PROJECT_TO_WRITE] = WORDS(project->scratch, files, files_glob, project->trash, staged),
        [PROJECT_TO_SERVE] = WORDS(project->scratch, replicas),
    };
    return duck_new(&(DuckSettings){
        .timezone = project->config->timezone,
        .memory_limit = project->config->memory_limit,
        .threads = project->config->threads,
        .root = project->root,
        .spill_folder = spill,
        .cancel = project->cancel,
        .folders = folders[project->use],
        .databases = (const char *[]){project->database, temp, preview, preview_temp, NULL},
    });
}

static void open_stores(Project *project)
{
    static const ReadMode read_modes[] = {[PROJECT_TO_READ] = READ_UNLOCKED,
                                          [PROJECT_TO_COMPARE] = READ_UNLOCKED,
                                          [PROJECT_TO_WRITE] = READ_LOCKED,
                                          [PROJECT_TO_SERVE] = READ_REPLICATED};
    g_autofree char *replicas = project_state_path(project, "replicas");
    g_autofree char *ledger = project_state_path(project, "ledger.sqlite");
    g_autofree char *lock = project_state_path(project, "locks/warehouse");
    g_autofree char *preview = project_state_path(project, "preview.duckdb");
    g_autofree char *preview_lock = project_state_path(project, "locks/preview");
    /* No file takes the place of a link to the database. */
    g_autofree char *database = g_canonicalize_filename(project->config->database, project->root);
    project->database = file_resolve(database);
    project->trash = project_state_path(project, "trash");
    /* Without its folder, the ledger of an environment's first run would be kept in memory only. */
    if (project->use == PROJECT_TO_WRITE)
        g_mkdir_with_parents(project->state, 0777);
    project->ledger = ledger_open(ledger);
    project->duck = new_duck(project, preview, replicas);
    WarehouseSettings settings = {"warehouse",
                                  project->database,
                                  lock,
                                  project->duck,
                                  .ledger = project->ledger,
                                  .policy = &project->policy,
                                  .replica_folder = replicas,
                                  .read_mode = read_modes[project->use]};
    project->warehouse = warehouse_new(&settings);
    settings = (WarehouseSettings){"preview",
                                   preview,
                                   preview_lock,
                                   project->duck,
                                   .policy = &project->policy,
                                   .base = project->warehouse};
    project->preview = warehouse_new(&settings);
}

Project *project_open(const ProjectAddress *address, ProjectUse use, const WaitPolicy *policy, GError **error)
{
    g_autoptr(Project) project = g_new0(Project, 1);
    project->use = use;
    project->policy = *policy;
    project->cancel = policy->cancel;
    project->root = config_find_root(address->folder, error);
    if (!project->root)
        return NULL;
    g_autofree char *state = project_state_folder(address->environment);
    project->state = g_build_filename(project->root, state, NULL);
    project->shared = g_build_filename(project->root, ".croft", NULL);
    project->config = config_load(project->root, address->environment, error);
    project->secrets = project->config ? secrets_load(project->root, address->environment, error) : NULL;
    if (!project->secrets || !open_scratch(project, error))
        return NULL;
    secrets_declare(project->secrets, WORDS(config_webhook_secret(project->config)));
    open_stores(project);
    return g_steal_pointer(&project);
}

static void release(Project *project, void (*release_duck)(Duck *))
{
    g_clear_pointer(&project->library, library_free);
    g_clear_pointer(&project->preview, warehouse_free);
    g_clear_pointer(&project->warehouse, warehouse_free);
    g_clear_pointer(&project->duck, release_duck);
    g_clear_pointer(&project->ledger, ledger_close);
    if (project->scratch) {
        g_autofree char *lock_path = g_strconcat(project->scratch, ".lock", NULL);
        path_remove(project->scratch);
        path_remove(lock_path);
    }
    g_clear_pointer(&project->scratch_lock, lock_release);
    g_clear_pointer(&project->secrets, secrets_free);
    g_clear_pointer(&project->config, config_free);
    g_free(project->scratch);
    g_free(project->database);
    g_free(project->trash);
    g_free(project->shared);
    g_free(project->state);
    g_free(project->root);
    g_free(project);
}

void project_close(Project *project)
{
    release(project, duck_free);
}

void project_abandon(Project *project)
{
    release(project, duck_abandon);
}
