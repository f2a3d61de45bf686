/* Invariant: the output that is still held is the file's first `saved` bytes and then the buffer, and its
 * first `sent` bytes have been printed. */
#include "export/output_buffer.h"

#include "base/cancel.h"
#include "base/fault.h"
#include "base/file.h"
#include "base/units.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>

enum {
    BUFFER_BYTES = 1 << 20,
    PIECE_BYTES = PIPE_BUF, /* what a pipe that is ready takes without blocking */
    WAIT_MS = 100,
};

struct OutputBuffer {
    char *path;
    Fd fd;
    int reader_fd;
    GString *buffer;
    size_t saved, sent;
    size_t most_bytes; /* of one without a path */
};

OutputBuffer *output_buffer_new(const char *path, int reader_fd)
{
    OutputBuffer *output = g_new(OutputBuffer, 1);
    *output = (OutputBuffer){
        .path = g_strdup(path), .fd = -1, .reader_fd = reader_fd, .buffer = g_string_new(NULL)};
    return output;
}

OutputBuffer *output_buffer_new_bounded(size_t most_bytes)
{
    OutputBuffer *output = output_buffer_new(NULL, -1);
    output->most_bytes = most_bytes;
    return output;
}

void output_buffer_free(OutputBuffer *output)
{
    if (output->fd >= 0)
        close(output->fd);
    g_string_free(output->buffer, TRUE);
    g_free(output->path);
    g_free(output);
}

GString *output_buffer_text(OutputBuffer *output)
{
    return output->buffer;
}

bool output_buffer_save(OutputBuffer *output, GError **error)
{
    if (output->fd < 0)
        output->fd = open(output->path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (output->fd < 0)
        return fail_errno(error, "create", output->path);
    if (!fault_point("output.save", error) ||
        !file_write_all(output->fd, output->buffer->str, output->buffer->len, output->path, error))
        return false;
    output->saved += output->buffer->len;
    g_string_truncate(output->buffer, 0);
    return true;
}

GString *output_buffer_read(OutputBuffer *output, GError **error)
{
    g_autoptr(GString) text = g_string_set_size(g_string_new(NULL), output->saved);
    for (size_t done = 0; done < output->saved;) {
        ssize_t got = pread(output->fd, text->str + done, output->saved - done, (off_t)done);
        if (got <= 0) {
            fail_errno(error, "read", output->path);
            return NULL;
        }
        done += (size_t)got;
    }
    return g_string_append_len(g_steal_pointer(&text), output->buffer->str, (gssize)output->buffer->len);
}

/* Also true when the reader has gone, which the next write reports. */
static bool reader_is_ready(int fd, int wait_ms)
{
    struct pollfd output = {.fd = fd, .events = POLLOUT};
    return poll(&output, 1, wait_ms) > 0;
}

static bool send_piece(OutputBuffer *output, int fd, GError **error)
{
    g_autofree char *copy = NULL;
    const char *piece = NULL;
    ssize_t length = 0;
    if (output->sent < output->saved) {
        piece = copy = g_malloc(PIECE_BYTES);
        length = pread(output->fd, copy, PIECE_BYTES, (off_t)output->sent);
        if (length <= 0)
            return fail_errno(error, "read", output->path);
    } else {
        size_t start = output->sent - output->saved;
        piece = output->buffer->str + start;
        length = (ssize_t)MIN(output->buffer->len - start, PIECE_BYTES);
    }
    output->sent += (size_t)length;
    return stream_write(fd, piece, (size_t)length, error);
}

static bool has_unsent(const OutputBuffer *output)
{
    return output->sent < output->saved + output->buffer->len;
}

static bool fail_too_long(const OutputBuffer *output, GError **error)
{
    g_autofree char *size = size_text((int64_t)output->most_bytes);
    fail(error, PROBLEM_QUERY_TOO_MANY_ROWS, "the query's rows take more than %s", size);
    return problem_hint(*error, "Select fewer rows or columns, or raise `serve.maxBytes` in croft.json.");
}

bool output_buffer_settle(OutputBuffer *output, GError **error)
{
    if (!output->path)
        return output->buffer->len <= output->most_bytes || fail_too_long(output, error);
    if (output->buffer->len < BUFFER_BYTES)
        return true;
    while (output->reader_fd >= 0 && has_unsent(output) && reader_is_ready(output->reader_fd, 0))
        if (!send_piece(output, output->reader_fd, error))
            return false;
    if (output->saved > 0 || has_unsent(output))
        return output_buffer_save(output, error);

    /* So far the reader keeps up, and the disk is spared. */
    g_string_truncate(output->buffer, 0);
    output->sent = 0;
    return true;
}

bool output_buffer_send(OutputBuffer *output, int fd, const Cancel *cancel, GError **error)
{
    while (has_unsent(output))
        if (!cancel_check(cancel, error) || (reader_is_ready(fd, WAIT_MS) && !send_piece(output, fd, error)))
            return false;
    return true;
}
