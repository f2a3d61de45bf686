#include "store/holder.h"

#include "base/fault.h"
#include "base/file.h"
#include "store/database_file.h"

#include <fcntl.h>

enum {
    POLL_US = 20 * 1000,
    READER_WAIT_US = 2 * G_USEC_PER_SEC,
    WRITER_WAIT_US = 10 * G_USEC_PER_SEC,
    COPIED_BYTES_PER_US = 500,
};

/* NULL when it has ended, or cannot be seen. */
static char *program_name(int pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/comm", pid);
    char *name = NULL;
    return g_file_get_contents(path, &name, NULL, NULL) ? g_strchomp(name) : NULL;
}

Holder holder_find(const char *path, bool for_writing)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    struct flock range = {.l_type = for_writing ? F_WRLCK : F_RDLCK};
    if (fd < 0 || fcntl(fd, F_GETLK, &range) != 0 || range.l_type == F_UNLCK)
        return (Holder){0};
    /* The kernel gives no id for a process in another container. */
    Holder holder = {.pid = range.l_pid > 0 ? range.l_pid : -1, .writes = range.l_type == F_WRLCK};
    g_autofree char *name = program_name(holder.pid);
    g_autofree char *own_name = program_name(getpid());
    holder.is_query = !holder.writes && name && g_strcmp0(name, own_name) == 0;
    return holder;
}

char *holder_describe(Holder holder)
{
    if (holder.pid < 0)
        return g_strdup("a program in another container or on another machine");
    g_autofree char *name = program_name(holder.pid);
    return g_strdup_printf("%s (process %d)", name ? name : "a program", holder.pid);
}

/* A query ends soon as a rule, so it gets about the time that it would take to leave it behind. */
static int64_t patience_us(Holder holder, const char *path)
{
    struct stat info;
    if (holder.is_query && stat(path, &info) == 0)
        return MIN(info.st_size / COPIED_BYTES_PER_US, READER_WAIT_US);
    return holder.writes ? WRITER_WAIT_US : READER_WAIT_US;
}

bool holder_wait(const char *path, bool for_writing, Wait *wait, Holder *left, GError **error)
{
    int waited_out = left->writes ? left->pid : 0;
    int described = 0;
    g_autofree char *who = NULL;
    g_autofree char *what = NULL;
    while ((*left = holder_find(path, for_writing)).pid) {
        if (left->pid != described) {
            described = left->pid;
            g_free(who);
            g_free(what);
            who = holder_describe(*left);
            what = g_strconcat(who, " to close the database", NULL);
        }
        if (wait->policy->no_wait || left->pid == waited_out ||
            wait_is_over(wait, patience_us(*left, path))) {
            g_autofree char *name = g_path_get_basename(path);
            return !left->writes ||
                   fail(error, PROBLEM_DB_HELD_BY_OTHER_PROGRAM, "%s has %s open for writing", who, name);
        }
        if (!wait_sleep(wait, POLL_US, what, error))
            return false;
    }
    return true;
}

bool holder_outwait_queries(const char *path, Wait *wait, GError **error)
{
    while (holder_find(path, true).is_query)
        if (!wait_sleep(wait, POLL_US, "a query to end", error))
            return false;
    return true;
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
