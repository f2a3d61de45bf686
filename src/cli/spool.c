/* Invariant: the output that is still held is the file's first `saved` bytes and then the buffer, and its
 * first `sent` bytes have been printed. */
#include "cli/spool.h"

#include "base/fault.h"
#include "base/file.h"
#include "base/interrupt.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>

enum {
    BUFFER_BYTES = 1 << 20,
    PIECE_BYTES = PIPE_BUF, /* what a pipe that is ready takes without blocking */
    WAIT_MS = 100,
};

struct Spool {
    char *path;
    Fd fd;
    Invocation *reader;
    GString *buffer;
    size_t saved, sent;
};

Spool *spool_new(const char *path, Invocation *reader)
{
    Spool *spool = g_new(Spool, 1);
    *spool = (Spool){.path = g_strdup(path), .fd = -1, .reader = reader, .buffer = g_string_new(NULL)};
    return spool;
}

void spool_free(Spool *spool)
{
    if (spool->fd >= 0)
        close(spool->fd);
    g_string_free(spool->buffer, TRUE);
    g_free(spool->path);
    g_free(spool);
}

GString *spool_buffer(Spool *spool)
{
    return spool->buffer;
}

bool spool_save(Spool *spool, GError **error)
{
    if (spool->fd < 0)
        spool->fd = open(spool->path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (spool->fd < 0)
        return fail_errno(error, "create", spool->path);
    if (!fault_point("spool.save", error) ||
        !file_write_all(spool->fd, spool->buffer->str, spool->buffer->len, spool->path, error))
        return false;
    spool->saved += spool->buffer->len;
    g_string_truncate(spool->buffer, 0);
    return true;
}

/* Also true when the reader has gone, which the next write reports. */
static bool reader_is_ready(int wait_ms)
{
    struct pollfd output = {.fd = STDOUT_FILENO, .events = POLLOUT};
    return poll(&output, 1, wait_ms) > 0;
}

static bool send_piece(Spool *spool, Invocation *call, GError **error)
{
    g_autofree char *copy = NULL;
    const char *piece = NULL;
    ssize_t length = 0;
    if (spool->sent < spool->saved) {
        piece = copy = g_malloc(PIECE_BYTES);
        length = pread(spool->fd, copy, PIECE_BYTES, (off_t)spool->sent);
        if (length <= 0)
            return fail_errno(error, "read", spool->path);
    } else {
        size_t start = spool->sent - spool->saved;
        piece = spool->buffer->str + start;
        length = (ssize_t)MIN(spool->buffer->len - start, PIECE_BYTES);
    }
    spool->sent += (size_t)length;
    return invocation_put(call, piece, (size_t)length, error);
}

static bool has_unsent(const Spool *spool)
{
    return spool->sent < spool->saved + spool->buffer->len;
}

bool spool_settle(Spool *spool, GError **error)
{
    if (spool->buffer->len < BUFFER_BYTES)
        return true;
    while (spool->reader && has_unsent(spool) && reader_is_ready(0))
        if (!send_piece(spool, spool->reader, error))
            return false;
    if (spool->saved > 0 || has_unsent(spool))
        return spool_save(spool, error);

    /* So far the reader keeps up, and the disk is spared. */
    g_string_truncate(spool->buffer, 0);
    spool->sent = 0;
    return true;
}

bool spool_print(Spool *spool, Invocation *call, GError **error)
{
    while (has_unsent(spool))
        if (!interrupt_check(error) || (reader_is_ready(WAIT_MS) && !send_piece(spool, call, error)))
            return false;
    return true;
}
