#include "store/lock.h"

#include "base/file.h"
#include "base/interrupt.h"

#include <errno.h>
#include <fcntl.h>

enum {
    POLL_US = 20 * 1000,
    UNREMARKED_US = G_USEC_PER_SEC,
};

struct Lock {
    int fd;
};

Wait wait_begin(WaitNotice *notice)
{
    return (Wait){.start_us = g_get_monotonic_time(), .notice = notice};
}

bool wait_nap(Wait *wait, int64_t nap_us, const char *what, GError **error)
{
    if (wait->notice && g_get_monotonic_time() - wait->start_us > UNREMARKED_US) {
        wait->notice(what);
        wait->notice = NULL;
    }
    g_usleep((gulong)nap_us);
    return interrupt_check(error);
}

static int open_lock_file(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0 && errno == ENOENT) {
        g_autofree char *folder = g_path_get_dirname(path);
        g_mkdir_with_parents(folder, 0777);
        fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    }
    /* Someone who may only read the project can still share a lock. */
    return fd >= 0 ? fd : open(path, O_RDONLY | O_CLOEXEC);
}

Lock *lock_try(const char *path, bool exclusive)
{
    int fd = open_lock_file(path);
    struct flock range = {.l_type = exclusive ? F_WRLCK : F_RDLCK};
    if (fd >= 0 && fcntl(fd, F_OFD_SETLK, &range) != 0 && (errno == EAGAIN || errno == EACCES)) {
        close(fd);
        return NULL;
    }
    Lock *lock = g_new(Lock, 1);
    lock->fd = fd;
    return lock;
}

Lock *lock_wait(const char *path, WaitNotice *notice, const char *what, GError **error)
{
    Wait wait = wait_begin(notice);
    Lock *lock = lock_try(path, true);
    while (!lock && wait_nap(&wait, POLL_US, what, error))
        lock = lock_try(path, true);
    return lock;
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
