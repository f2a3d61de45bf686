#include "mcp/channel.h"

#include "base/file.h"
#include "base/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 << 10,
    END_BYTES = 256,
};

struct Channel {
    Fd in, out;
    GString *line; /* as much of it as has arrived */
    bool too_long;
    GMutex sending;
    atomic_bool broken;
};

Channel *channel_open(GError **error)
{
    g_autoptr(Channel) channel = g_new0(Channel, 1);
    channel->line = g_string_new(NULL);
    g_mutex_init(&channel->sending);
    channel->in = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    channel->out = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    g_auto(Fd) nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    bool taken = channel->in >= 0 && channel->out >= 0 && nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 &&
                 dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
    if (!taken)
        fail_errno(error, "take over", "standard input and output");
    return taken ? g_steal_pointer(&channel) : NULL;
}

void channel_free(Channel *channel)
{
    if (channel->in >= 0)
        close(channel->in);
    if (channel->out >= 0)
        close(channel->out);
    g_string_free(channel->line, TRUE);
    g_mutex_clear(&channel->sending);
    g_free(channel);
}

static void extend_line(Channel *channel, const char *bytes, size_t length)
{
    GString *line = g_string_append_len(channel->line, bytes, (gssize)length);
    channel->too_long |= line->len > LIMIT_SOURCE_BYTES;
    if (channel->too_long)
        g_string_erase(line, END_BYTES, (gssize)line->len - END_BYTES - END_BYTES);
}

static void end_line(Channel *channel, LineHandler handle, void *data)
{
    if (strspn(channel->line->str, " \t\r") < channel->line->len)
        handle(data, channel->line, channel->too_long);
    g_string_truncate(channel->line, 0);
    channel->too_long = false;
}

bool channel_receive(Channel *channel, int timeout_ms, LineHandler handle, void *data)
{
    if (poll(&(struct pollfd){.fd = channel->in, .events = POLLIN}, 1, timeout_ms) <= 0)
        return true;
    g_autofree char *bytes = g_malloc(READ_BYTES);
    ssize_t got = read(channel->in, bytes, READ_BYTES);
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return true;
    if (got <= 0) {
        end_line(channel, handle, data);
        return false;
    }
    const char *at = bytes, *end = bytes + got;
    for (const char *newline; (newline = memchr(at, '\n', (size_t)(end - at))); at = newline + 1) {
        extend_line(channel, at, (size_t)(newline - at));
        end_line(channel, handle, data);
    }
    extend_line(channel, at, (size_t)(end - at));
    return true;
}

void channel_send(Channel *channel, const char *message)
{
    g_autofree char *line = g_strconcat(message, "\n", NULL);
    g_autoptr(GError) gone = NULL;
    g_mutex_lock(&channel->sending);
    if (!channel->broken && !stream_write(channel->out, line, strlen(line), &gone))
        channel->broken = true;
    g_mutex_unlock(&channel->sending);
}

bool channel_is_broken(Channel *channel)
{
    return channel->broken;
}
