#include "store/database_file.h"

#include "base/fault.h"
#include "base/file.h"
#include "store/format.h"

char *database_log_path(const char *path)
{
    return g_strconcat(path, ".wal", NULL);
}

bool database_has_log(const char *path)
{
    g_autofree char *log = database_log_path(path);
    return file_exists(log);
}

char *database_identity(const char *path)
{
    return database_has_log(path) ? NULL : file_identity(path);
}

static int64_t modified_us(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 ? info.st_mtim.tv_sec * G_USEC_PER_SEC + info.st_mtim.tv_nsec / 1000 : 0;
}

int64_t database_written_us(const char *path)
{
    g_autofree char *log = database_log_path(path);
    int64_t file_us = modified_us(path), log_us = modified_us(log);
    return MAX(file_us, log_us);
}

void database_remove(const char *path)
{
    g_autofree char *log = database_log_path(path);
    path_remove(log);
    path_remove(path);
}

bool database_attach(Db *db, const char *catalog, const char *path, Access access, GError **error)
{
    if (db_run(db, error, "ATTACH %L AS %I (TYPE duckdb, %s)", path, catalog,
               access == ACCESS_WRITE ? "READ_WRITE" : "READ_ONLY"))
        return true;
    /* DuckDB has many words for a file that it cannot make sense of. */
    if (problem_fields(*error)->exit != EXIT_BUSY && !problem_is(*error, PROBLEM_DISK_FULL) &&
        !problem_is(*error, PROBLEM_OUT_OF_MEMORY) && !strstr((*error)->message, "Cannot open file") &&
        !cancel_requested(db_cancel(db)))
        problem_recode(*error, PROBLEM_DB_UNREADABLE);
    if (strstr((*error)->message, "replaying WAL"))
        problem_hint(*error, "If the file is a backup that you put here, move the .wal beside it away.");
    return problem_effect(*error, "The file was not touched.");
}

bool database_detach(Db *db, const char *catalog, bool so_far, GError **error)
{
    g_autoptr(GError) second = NULL;
    return db_run(db, so_far ? error : &second, "DETACH DATABASE IF EXISTS %I", catalog) && so_far;
}

/* A log without its file would bar a new one, and may hold the last commits of a file that was moved away. */
static bool set_stray_log_aside(const char *path, Problems *warnings, GError **error)
{
    if (!database_has_log(path))
        return true;
    g_autofree char *log = database_log_path(path);
    g_autofree char *aside = g_strdup_printf("%s.%" G_GINT64_FORMAT, log, g_get_real_time());
    if (!file_move(log, aside, error))
        return false;
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *aside_name = g_path_get_basename(aside);
    Problem *warning = problems_add(warnings, SEVERITY_WARNING, PROBLEM_DB_UNREADABLE,
                                    "%s was missing, but its log was still there", name);
    problem_effect(warning, "croft started a new database, and kept the log as %s.", aside_name);
    problem_hint(warning, "If you moved the old file, put the log beside it, under its name plus .wal.");
    return true;
}

bool database_create(Db *db, const char *catalog, const char *path, Problems *warnings, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *temp = g_strconcat(path, TEMP_SUFFIX, NULL);
    database_remove(temp);
    bool made = folder_make(folder, error) && set_stray_log_aside(path, warnings, error) &&
                fault_point("create", error) &&
                db_run(db, error, "ATTACH %L AS %I (TYPE duckdb, " STORAGE_OPTION ")", temp, catalog) &&
                format_create(db, catalog, false, error);
    if (database_detach(db, catalog, made, error) && file_move(temp, path, error))
        return true;
    database_remove(temp);
    return false;
}
