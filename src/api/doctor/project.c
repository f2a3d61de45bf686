#include "api/doctor/diagnosis.h"
#include "base/file.h"
#include "base/units.h"
#include "base/words.h"
#include "plan/graph.h"
#include "project/assets.h"
#include "project/engine_asset.h"
#include "store/holder.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

enum {
    LITTLE_SPACE_BYTES = 256 << 20,
    ENGINE_PATIENCE_MS = 30 * 1000,
};

static void check_assets(Diagnosis *diagnosis, const Graph *graph)
{
    g_auto(GStrv) broken = strings_copy(NULL);
    FOR_EACH (const Asset, asset, graph->assets)
        if (asset_is_broken(asset))
            strings_add(&broken, asset->file);
    if (!broken[0]) {
        g_autofree char *count = count_of(graph->assets->len, "file");
        diagnosis_pass(diagnosis, "assets", "%s", count);
        return;
    }
    g_autofree char *listed = strings_join(STRINGS(broken), ", ");
    g_autoptr(GError) error = NULL;
    fail(&error, PROBLEM_ASSET_INVALID, "there are errors in %s", listed);
    problem_hint(error, "`croft validate` shows each one.");
    diagnosis_flag(diagnosis, "assets", SEVERITY_ERROR, &error);
}

static void check_secrets(Diagnosis *diagnosis, const Project *project, const Graph *graph)
{
    g_auto(GStrv) set = strings_copy(NULL);
    g_auto(GStrv) missing = strings_copy(NULL);
    FOR_EACH (const Asset, asset, graph->assets)
        FOR_EACH_STRING (name, asset->secrets)
            strings_add(secrets_get(project->secrets, name) ? &set : &missing, name);

    g_autofree char *listed = strings_join(STRINGS(missing[0] ? missing : set), ", ");
    g_autoptr(GError) error = NULL;
    if (missing[0]) {
        fail(&error, PROBLEM_SECRET_MISSING, "no value is set for %s", listed);
        diagnosis_flag(diagnosis, "secrets", SEVERITY_WARNING, &error);
    } else {
        diagnosis_pass(diagnosis, "secrets", "%s%s", set[0] ? "set: " : "none declared", listed);
    }

    g_auto(GStrv) files = strings_copy(WORDS(".env"));
    strings_add(&files, secrets_top_file(project->secrets));
    FOR_EACH_STRING (file, files) {
        g_autofree char *path = g_build_filename(project->root, file, NULL);
        struct stat info;
        if (stat(path, &info) == 0 && (info.st_mode & S_IROTH)) {
            fail(&error, PROBLEM_IO_ERROR, "every user of this machine can read %s", file);
            problem_hint(error, "Run `chmod 600 %s`.", file);
            diagnosis_flag(diagnosis, ".env", SEVERITY_WARNING, &error);
        }
    }
}

static bool require_writable(const char *path, GError **error)
{
    return !file_exists(path) || access(path, W_OK) == 0 || fail_errno(error, "write", path);
}

static void check_disk(Diagnosis *diagnosis, const Project *project)
{
    g_autofree char *folder = g_path_get_dirname(project->database);
    g_autoptr(GError) error = NULL;
    struct statvfs disk;
    if (!require_writable(file_exists(project->state) ? project->state : project->root, &error) ||
        !require_writable(folder, &error) || !require_writable(project->database, &error) ||
        (statvfs(file_exists(folder) ? folder : project->root, &disk) != 0 &&
         !fail_errno(&error, "read", folder))) {
        diagnosis_flag(diagnosis, "disk", SEVERITY_ERROR, &error);
        return;
    }
    int64_t free_bytes = (int64_t)(disk.f_bavail * disk.f_frsize);
    g_autofree char *size = size_text(free_bytes);
    if (free_bytes >= LITTLE_SPACE_BYTES) {
        diagnosis_pass(diagnosis, "disk", "%s free", size);
        return;
    }
    fail(&error, PROBLEM_DISK_FULL, "only %s is free in %s", size, folder);
    diagnosis_flag(diagnosis, "disk", SEVERITY_WARNING, &error);
}

/* Returns whether the database can be opened without waiting. */
static bool check_locks(Diagnosis *diagnosis, const Project *project, const Graph *graph)
{
    g_autofree char *lock = project_state_path(project, "locks/warehouse");
    bool croft_writes = lock_is_held(lock, false);
    Holder holder = lock_is_held(lock, true) ? (Holder){0} : holder_find(project->database, true);
    g_autofree char *program = holder.pid ? holder_describe(holder) : NULL;
    if (holder.pid && holder.writes) {
        g_autoptr(GError) error = NULL;
        fail(&error, PROBLEM_DB_HELD_BY_OTHER_PROGRAM, "%s has the database open for writing", program);
        diagnosis_flag(diagnosis, "locks", SEVERITY_ERROR, &error);
        return false;
    }

    g_autoptr(GString) detail = g_string_new(NULL);
    FOR_EACH (const Asset, asset, graph->assets)
        if (project_is_building(project, asset->name))
            g_string_append_printf(detail, "%s%s", detail->len ? ", " : "a run is building ", asset->name);
    if (program)
        g_string_append_printf(detail, "%s%s reads the database, which stops no run", detail->len ? "; " : "",
                               program);
    diagnosis_pass(diagnosis, "locks", "%s",
                   detail->len    ? detail->str
                   : croft_writes ? "croft is writing"
                                  : "all free");
    return !croft_writes;
}

static void flag_tampering(Diagnosis *diagnosis, States *states)
{
    g_auto(GStrv) names = sorted_keys(states);
    FOR_EACH_STRING (name, names) {
        const TableState *state = g_hash_table_lookup(states, name);
        if (state->tamper == TAMPER_NONE || state->tamper == TAMPER_FOREIGN)
            continue;
        g_autoptr(GError) error = NULL;
        fail(&error, PROBLEM_OUT_OF_BAND_CHANGE, "another program has %s the table %s",
             state->tamper == TAMPER_DROPPED ? "dropped" : "changed", name);
        problem_hint(error, "`croft status` says what a run will do about it.");
        diagnosis_flag(diagnosis, "database", SEVERITY_WARNING, &error);
    }
}

/* It is really opened, where other commands believe the state cache. */
static void check_database(Diagnosis *diagnosis, Project *project)
{
    struct stat info;
    if (stat(project->database, &info) != 0) {
        diagnosis_pass(diagnosis, "database", "%s is not made yet", project->config->database);
        return;
    }
    g_autoptr(GError) error = NULL;
    project->policy.no_wait = true;
    g_autoptr(Session) session = session_open(project->warehouse, ACCESS_READ, &error);
    g_autoptr(States) states = session ? warehouse_states(project->warehouse, &error) : NULL;
    if (!states) {
        diagnosis_flag(diagnosis, "database", SEVERITY_ERROR, &error);
        return;
    }
    int64_t built = 0;
    g_auto(GStrv) names = sorted_keys(states);
    FOR_EACH_STRING (name, names)
        built += states_built(states, name) != NULL;
    g_autofree char *tables = count_of(built, "table");
    g_autofree char *size = size_text(info.st_size);
    diagnosis_pass(diagnosis, "database", "%s, %s, %s", project->config->database, tables, size);
    flag_tampering(diagnosis, states);
}

static void check_ledger(Diagnosis *diagnosis, const Project *project)
{
    g_autoptr(json_t) runs = ledger_runs(project->ledger, NULL, 1);
    if (ledger_was_reset(project->ledger)) {
        g_autoptr(GError) error = NULL;
        fail(&error, PROBLEM_LEDGER_RESET, "the history of runs was damaged, and has been started anew");
        diagnosis_flag(diagnosis, "history", SEVERITY_WARNING, &error);
        return;
    }
    g_autofree char *ago = ago_text(json_get_int(json_array_get(runs, 0), "startedUs"));
    diagnosis_pass(diagnosis, "history", "last run: %s", json_array_size(runs) ? ago : "none");
}

static void check_engine(Diagnosis *diagnosis, Project *project, const EngineConfig *config)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Engine) engine =
        project_engine(project, (EngineSettings){.config = config, .timeout_ms = ENGINE_PATIENCE_MS}, &error);
    g_autoptr(json_t) listed =
        engine && engine_require_catalog(engine, &error) ? engine_list(engine, &error) : NULL;
    if (!listed) {
        diagnosis_flag(diagnosis, "engine", SEVERITY_WARNING, &error);
        return;
    }
    g_autofree char *tables = count_of((int64_t)json_object_size(listed), "table");
    diagnosis_pass(diagnosis, "engine", "%s answers, and has %s in %s.%s", config->name, tables,
                   config->catalog, config->schema);
}

void diagnosis_project(Diagnosis *diagnosis)
{
    g_autoptr(GError) error = NULL;
    Project *project = operation_project(diagnosis->op, PROJECT_TO_READ, &error);
    if (problem_is(error, PROBLEM_PROJECT_NOT_FOUND)) {
        diagnosis_pass(diagnosis, "project", "none at or above this folder");
        return;
    }
    if (!project) {
        diagnosis_flag(diagnosis, "project", SEVERITY_ERROR, &error);
        return;
    }
    diagnosis_pass(diagnosis, "project", "%s, in the time zone %s", project->root, project->config->timezone);

    g_autoptr(GPtrArray) loaded = assets_load(project, &error);
    g_autoptr(GPtrArray) assets = loaded ? g_ptr_array_ref(loaded) : g_ptr_array_new();
    g_autoptr(Graph) graph = graph_new(assets);
    if (loaded) {
        check_assets(diagnosis, graph);
        check_secrets(diagnosis, project, graph);
    } else {
        diagnosis_flag(diagnosis, "assets", SEVERITY_ERROR, &error);
    }
    check_disk(diagnosis, project);
    if (check_locks(diagnosis, project, graph))
        check_database(diagnosis, project);
    check_ledger(diagnosis, project);
    for (guint i = 0; project->config->engines && i < project->config->engines->len; i++)
        check_engine(diagnosis, project, project->config->engines->pdata[i]);
}
