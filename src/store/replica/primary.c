#include "store/replica/primary.h"

#include "base/fault.h"
#include "store/database_file.h"
#include "store/lock.h"

#include <fcntl.h>
#include <stdio.h>

char *primary_file(const Primary *primary, const char *name)
{
    return g_build_filename(primary->folder, name, NULL);
}

char *primary_lock_path(const Primary *primary, const char *purpose)
{
    return g_strconcat(primary->lock_path, ".", purpose, NULL);
}

bool primary_is_being_written(const Primary *primary)
{
    return lock_is_held(primary->lock_path, false);
}

json_t *primary_load_note(const Primary *primary, const char *name)
{
    g_autofree char *path = primary_file(primary, name);
    return json_load_file(path, 0, NULL);
}

bool primary_save_note(const Primary *primary, const char *name, const json_t *note, GError **error)
{
    g_autofree char *path = primary_file(primary, name);
    g_autofree char *temp = g_strconcat(path, TEMP_SUFFIX, NULL);
    return fault_point("replica.note", error) &&
           ((json_dump_file(note, temp, JSON_COMPACT) == 0 && rename(temp, path) == 0) ||
            fail_errno(error, "write", path));
}

static char *name_file(int fd, struct stat *info)
{
    return fd >= 0 && fstat(fd, info) == 0 ? file_identity_of(info) : g_strdup("");
}

PrimaryView *primary_view(const Primary *primary, GError **error)
{
    g_autoptr(PrimaryView) view = g_new0(PrimaryView, 1);
    view->log_fd = -1;
    view->fd = open(primary->path, O_RDONLY | O_CLOEXEC);
    if (view->fd < 0) {
        fail_errno(error, "read", primary->path);
        return NULL;
    }
    if (!checkpoint_read(view->fd, &view->checkpoint)) {
        fail(error, PROBLEM_DB_UNREADABLE, "%s does not start as a DuckDB file does", primary->path);
        return NULL;
    }
    struct stat info = {0};
    view->file_name = name_file(view->fd, &info);
    view->checkpoint_name =
        g_strdup_printf("%ju:%jd:%jx", (uintmax_t)info.st_ino, (intmax_t)view->checkpoint.iteration,
                        (uintmax_t)view->checkpoint.checksum);
    g_autofree char *log = database_log_path(primary->path);
    view->log_fd = open(log, O_RDONLY | O_CLOEXEC);
    view->log_name = name_file(view->log_fd, &info);
    return g_steal_pointer(&view);
}

void primary_view_free(PrimaryView *view)
{
    if (view->fd >= 0)
        close(view->fd);
    if (view->log_fd >= 0)
        close(view->log_fd);
    g_free(view->checkpoint_name);
    g_free(view->file_name);
    g_free(view->log_name);
    g_free(view);
}
