#include "store/lock.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>

enum {
    POLL_US = 20 * 1000,
    QUEUE_POLL_US = 2 * 1000,
    COURTESY_US = 100 * 1000, /* how long those who came first get to take the lock */
};

struct Lock {
    int fd;
};

static int open_or_create(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    g_autofree char *folder = g_path_get_dirname(path);
    return g_mkdir_with_parents(folder, 0777) == 0 ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666) : -1;
}

static Lock *lock_new(int fd)
{
    return g_memdup2(&(Lock){fd}, sizeof(Lock));
}

Lock *lock_try(const char *path, bool exclusive, GError **error)
{
    int fd = open_or_create(path);
    if (fd < 0 && !exclusive && (errno == EACCES || errno == EPERM || errno == EROFS)) {
        fd = open(path, O_RDONLY | O_CLOEXEC);
        if (fd < 0 && (errno == ENOENT || errno == EACCES))
            return lock_new(-1);
    }
    struct flock range = {.l_type = exclusive ? F_WRLCK : F_RDLCK};
    if (fd >= 0 && fcntl(fd, F_OFD_SETLK, &range) == 0)
        return lock_new(fd);
    if (fd < 0 || (errno != EAGAIN && errno != EACCES)) {
        fail_errno(error, "lock", path);
        if (fd >= 0)
            problem_hint(*error, "Keep the project on a file system that has locks, such as a local disk.");
    }
    if (fd >= 0)
        close(fd);
    return NULL;
}

Lock *lock_wait(const char *path, const WaitPolicy *policy, const char *what, GError **error)
{
    Wait wait = wait_begin(policy);
    Lock *lock = lock_try(path, true, error);
    while (!lock && !*error && wait_sleep(&wait, POLL_US, what, error))
        lock = lock_try(path, true, error);
    return lock;
}

/* All who wait share a lock on this file. */
static char *queue_path(const char *path)
{
    return g_strconcat(path, ".waiting", NULL);
}

bool lock_has_queue(const char *path)
{
    g_autofree char *queue = queue_path(path);
    return lock_is_held(queue, true);
}

Lock *lock_queue(const char *path, bool exclusive, const WaitPolicy *policy, int64_t patience_us,
                 const char *what, GError **error)
{
    Wait wait = wait_begin(policy);
    while (lock_has_queue(path) && !wait_is_over(&wait, COURTESY_US))
        g_usleep(QUEUE_POLL_US);

    g_autofree char *queue = queue_path(path);
    g_autoptr(Lock) waiting = NULL;
    for (;;) {
        Lock *lock = lock_try(path, exclusive, error);
        if (lock || *error || (patience_us >= 0 && wait_is_over(&wait, patience_us)))
            return lock;
        if (!waiting)
            waiting = lock_try(queue, false, error);
        if (*error || !wait_sleep(&wait, QUEUE_POLL_US, what, error))
            return NULL;
    }
}

bool lock_is_held(const char *path, bool exclusive)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    struct flock range = {.l_type = exclusive ? F_WRLCK : F_RDLCK};
    return fd >= 0 && fcntl(fd, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

void lock_release(Lock *lock)
{
    if (lock->fd >= 0) {
        /* Closing is not enough: a child between fork and exec shares the description. */
        struct flock range = {.l_type = F_UNLCK};
        fcntl(lock->fd, F_OFD_SETLK, &range);
        close(lock->fd);
    }
    g_free(lock);
}
