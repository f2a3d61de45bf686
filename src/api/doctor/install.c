#include "api/doctor/diagnosis.h"
#include "base/file.h"
#include "duck/statement.h"
#include "project/code_asset.h"

/* Each returns a line of detail, or NULL with the error. `folder` is an empty one of its own. */
typedef char *Probe(const char *folder, GError **error);

static char *probe_duckdb(const char *folder, GError **error)
{
    g_autoptr(Duck) duck =
        duck_new(&(DuckSettings){.timezone = "UTC", .root = folder, .spill_folder = folder});
    g_autoptr(Db) db = db_connect(duck, error);
    g_autoptr(Rows) rows =
        db ? db_query(db, error,
                      "SELECT version(), count(DISTINCT function_name) FROM duckdb_functions()"
                      " WHERE function_name IN ('json_keys', 'read_parquet', 'icu_sort_key')")
           : NULL;
    if (!rows || !rows_next(rows))
        return NULL;
    g_autofree char *version = rows_text(rows, 0);
    if (rows_int(rows, 1) == 3)
        return g_strconcat(version, ", with json, parquet and icu", NULL);
    fail(error, PROBLEM_INSTALL_INCOMPLETE, "DuckDB %s lacks one of the extensions json, parquet and icu",
         version);
    return NULL;
}

static char *program_version(const char *name, GError **error)
{
    g_autofree char *path = installed_path(name);
    g_autofree char *output = NULL;
    int status = 0;
    if (g_spawn_sync(NULL, (char *[]){path, "--version", NULL}, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                     &output, NULL, &status, error) &&
        g_spawn_check_wait_status(status, error))
        return g_strdup(g_strstrip(output));
    g_autoptr(GError) cause = g_steal_pointer(error);
    fail(error, PROBLEM_INSTALL_INCOMPLETE, "%s %s: %s", path,
         file_exists(path) ? "does not run" : "is missing", cause->message);
    return NULL;
}

static char *probe_bun(const char *folder, GError **error)
{
    (void)folder;
    return program_version("bun", error);
}

static char *probe_typescript(const char *folder, GError **error)
{
    (void)folder;
    char *version = program_version("typescript/tsc", error);
    if (!version)
        problem_effect(*error, "`croft validate --types` works only in a project that has its own tsc.");
    return version;
}

static char *probe_runtime(const char *folder, GError **error)
{
    static const char source[] = "import { ingest } from '@zabaca/croft';\n"
                                 "export default ingest({ file: 'files/probe.csv' });\n";
    g_autofree char *path = g_build_filename(folder, "probe.ts", NULL);
    g_autofree char *runtime = installed_path("runtime");
    Secrets *secrets = file_write(path, source, -1, 0600, error) ? secrets_load(folder, NULL, error) : NULL;
    if (!secrets)
        return NULL;
    g_autoptr(json_t) descriptions = code_describe(folder, secrets, WORDS("probe.ts"), NULL, NULL, error);
    secrets_free(secrets);
    if (!descriptions)
        return NULL;

    g_autoptr(Asset) asset = code_asset_new("probe", "probe.ts", json_array_get(descriptions, 0));
    const Problem *cause = problems_first_error(asset->problems);
    if (!cause)
        return g_strconcat("loads an asset, from ", runtime, NULL);
    fail(error, PROBLEM_INSTALL_INCOMPLETE, "the runtime in %s cannot load an asset: %s", runtime,
         cause->message);
    return NULL;
}

static bool run_probe(Diagnosis *diagnosis, const char *name, Probe *probe, Severity severity)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_dir_make_tmp("croft-XXXXXX", &error);
    g_autofree char *detail = folder ? probe(folder, &error) : NULL;
    if (folder)
        path_remove(folder);
    else
        fail_as(&error, PROBLEM_IO_ERROR);

    if (detail)
        diagnosis_pass(diagnosis, name, "%s", detail);
    else
        diagnosis_flag(diagnosis, name, severity, &error);
    return detail != NULL;
}

void diagnosis_install(Diagnosis *diagnosis)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    diagnosis_pass(diagnosis, "croft", "%s, at %s", CROFT_VERSION, program ? program : "an unknown path");
    run_probe(diagnosis, "duckdb", probe_duckdb, SEVERITY_ERROR);
    if (run_probe(diagnosis, "bun", probe_bun, SEVERITY_ERROR))
        run_probe(diagnosis, "runtime", probe_runtime, SEVERITY_ERROR);
    run_probe(diagnosis, "typescript", probe_typescript, SEVERITY_WARNING);
}
