#include "api/backup.h"

#include "store/replica/backup.h"

#include <fcntl.h>

int64_t backup_draft(const Project *project, const char *draft, GError **error)
{
    if (!file_exists(project->database)) {
        fail(error, PROBLEM_USAGE_ERROR, "there is no %s to copy yet", project->config->database);
        problem_hint(*error, "The first run makes it.");
        return -1;
    }
    struct stat info;
    if (!backup_write(warehouse_primary(project->warehouse), draft, project->scratch, project->cancel,
                      error) ||
        (stat(draft, &info) != 0 && !fail_errno(error, "read", draft)))
        return -1;
    return info.st_size;
}

static bool is_duckdb_file(const char *path)
{
    char magic[4] = {0};
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return pread(fd, magic, sizeof magic, sizeof(uint64_t)) == sizeof magic &&
           memcmp(magic, "DUCK", sizeof magic) == 0;
}

/* Why a backup may not be written there; NULL if it may. It takes the place of nothing but an earlier one. */
static const char *objection(const Project *project, const char *path)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return "it is a folder";
    if (file_exists(path) && !is_duckdb_file(path))
        return "another kind of file has that name";
    return project_reserves(project, path);
}

const BackupResult *api_backup(Operation *op, const BackupRequest *request, GError **error)
{
    const Project *project = operation_project(op, PROJECT_TO_READ, error);
    if (!project)
        return NULL;
    g_autofree char *typed = g_canonicalize_filename(request->file, op->folder);
    const char *path = OPERATION_OWN(op, file_resolve(typed), g_free);
    const char *reason = g_str_has_suffix(request->file, "/") ? "it is a folder" : objection(project, path);
    if (reason) {
        fail(error, PROBLEM_USAGE_ERROR, "cannot write a backup to %s: %s", request->file, reason);
        problem_hint(*error, "Name a new file, such as backups/monday.duckdb, or an earlier backup.");
        return NULL;
    }
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *draft = g_strconcat(path, TEMP_SUFFIX, NULL);
    g_autofree char *log = database_log_path(path);
    g_autofree char *lock_path = project_shared_path(project, "locks/backup");
    g_autoptr(Lock) lock = lock_wait(lock_path, &project->policy, "another backup", error);
    int64_t bytes = lock && folder_make(folder, error) ? backup_draft(project, draft, error) : -1;
    if (bytes < 0)
        return NULL;
    path_remove(log);
    if (!file_move(draft, path, error)) {
        database_remove(draft);
        return NULL;
    }
    BackupResult *result = OPERATION_RESULT(op, BackupResult);
    *result = (BackupResult){path, bytes};
    operation_set(op, "file", json_text(path));
    operation_set(op, "bytes", json_integer(bytes));
    return result;
}
