/* Invariant: the output that is still held is the file's first `saved` bytes and then the buffer, and its
 * first `sent` bytes have been printed. */
#include "cli/query/held_output.h"

#include "base/cancel.h"
#include "base/fault.h"
#include "base/file.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>

enum {
    BUFFER_BYTES = 1 << 20,
    PIECE_BYTES = PIPE_BUF, /* what a pipe that is ready takes without blocking */
    WAIT_MS = 100,
};

struct HeldOutput {
    char *path;
    Fd fd;
    Invocation *reader;
    GString *buffer;
    size_t saved, sent;
};

HeldOutput *held_new(const char *path, Invocation *reader)
{
    HeldOutput *held = g_new(HeldOutput, 1);
    *held = (HeldOutput){.path = g_strdup(path), .fd = -1, .reader = reader, .buffer = g_string_new(NULL)};
    return held;
}

void held_free(HeldOutput *held)
{
    if (held->fd >= 0)
        close(held->fd);
    g_string_free(held->buffer, TRUE);
    g_free(held->path);
    g_free(held);
}

GString *held_buffer(HeldOutput *held)
{
    return held->buffer;
}

bool held_save(HeldOutput *held, GError **error)
{
    if (held->fd < 0)
        held->fd = open(held->path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (held->fd < 0)
        return fail_errno(error, "create", held->path);
    if (!fault_point("output.save", error) ||
        !file_write_all(held->fd, held->buffer->str, held->buffer->len, held->path, error))
        return false;
    held->saved += held->buffer->len;
    g_string_truncate(held->buffer, 0);
    return true;
}

/* Also true when the reader has gone, which the next write reports. */
static bool reader_is_ready(int wait_ms)
{
    struct pollfd output = {.fd = STDOUT_FILENO, .events = POLLOUT};
    return poll(&output, 1, wait_ms) > 0;
}

static bool send_piece(HeldOutput *held, Invocation *call, GError **error)
{
    g_autofree char *copy = NULL;
    const char *piece = NULL;
    ssize_t length = 0;
    if (held->sent < held->saved) {
        piece = copy = g_malloc(PIECE_BYTES);
        length = pread(held->fd, copy, PIECE_BYTES, (off_t)held->sent);
        if (length <= 0)
            return fail_errno(error, "read", held->path);
    } else {
        size_t start = held->sent - held->saved;
        piece = held->buffer->str + start;
        length = (ssize_t)MIN(held->buffer->len - start, PIECE_BYTES);
    }
    held->sent += (size_t)length;
    return invocation_put(call, piece, (size_t)length, error);
}

static bool has_unsent(const HeldOutput *held)
{
    return held->sent < held->saved + held->buffer->len;
}

bool held_settle(HeldOutput *held, GError **error)
{
    if (held->buffer->len < BUFFER_BYTES)
        return true;
    while (held->reader && has_unsent(held) && reader_is_ready(0))
        if (!send_piece(held, held->reader, error))
            return false;
    if (held->saved > 0 || has_unsent(held))
        return held_save(held, error);

    /* So far the reader keeps up, and the disk is spared. */
    g_string_truncate(held->buffer, 0);
    held->sent = 0;
    return true;
}

bool held_print(HeldOutput *held, Invocation *call, GError **error)
{
    while (has_unsent(held))
        if (!cancel_check(call->cancel, error) ||
            (reader_is_ready(WAIT_MS) && !send_piece(held, call, error)))
            return false;
    return true;
}
