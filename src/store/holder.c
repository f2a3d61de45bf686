#include "store/holder.h"

#include "base/fault.h"
#include "base/file.h"

#include <fcntl.h>

Holder holder_find(const char *path, bool for_writing)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    struct flock range = {.l_type = for_writing ? F_WRLCK : F_RDLCK};
    if (fd < 0 || fcntl(fd, F_GETLK, &range) != 0 || range.l_type == F_UNLCK)
        return (Holder){0};
    /* The kernel gives no id for a process in another container. */
    return (Holder){.pid = range.l_pid > 0 ? range.l_pid : -1, .writes = range.l_type == F_WRLCK};
}

char *holder_describe(Holder holder)
{
    if (holder.pid < 0)
        return g_strdup("a program in another container or on another machine");
    g_autofree char *path = g_strdup_printf("/proc/%d/comm", holder.pid);
    g_autofree char *name = NULL;
    g_file_get_contents(path, &name, NULL, NULL);
    return g_strdup_printf("%s (process %d)", name ? g_strchomp(name) : "a program", holder.pid);
}

bool holder_leave_behind(const char *path, GError **error)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "read", path);
    struct flock range = {.l_type = F_RDLCK};
    if (fcntl(fd, F_SETLK, &range) != 0)
        return fail(error, PROBLEM_DB_HELD_BY_OTHER_PROGRAM, "another program has opened %s for writing",
                    path);

    g_autofree char *temp = g_strconcat(path, TEMP_SUFFIX, NULL);
    if (fault_point("swap.copy", error) && file_copy_fd(fd, temp, error) && file_move(temp, path, error))
        return true;
    path_remove(temp);
    return false;
}
