#include "api/log_tail.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

enum {
    READ_BYTES = 64 << 10
};

struct LogTail {
    char *path;
    int fd; /* -1 while there is no log */
    GString *unread;
};

LogTail *log_tail_new(const char *path)
{
    return g_memdup2(&(LogTail){g_strdup(path), -1, g_string_new(NULL)}, sizeof(LogTail));
}

void log_tail_free(LogTail *tail)
{
    if (tail->fd >= 0)
        close(tail->fd);
    g_string_free(tail->unread, TRUE);
    g_free(tail->path);
    g_free(tail);
}

static bool open_current(LogTail *tail, GError **error)
{
    struct stat info;
    if (tail->fd >= 0 && fstat(tail->fd, &info) == 0 && info.st_nlink > 0)
        return true;
    if (tail->fd >= 0)
        close(tail->fd);
    g_string_truncate(tail->unread, 0);
    tail->fd = open(tail->path, O_RDONLY | O_CLOEXEC);
    return tail->fd >= 0 || errno == ENOENT || errno == ENOTDIR || fail_errno(error, "read", tail->path);
}

bool log_tail_read(LogTail *tail, bool last, json_t *lines, GError **error)
{
    if (!open_current(tail, error))
        return false;
    GString *unread = tail->unread;
    g_autofree char *bytes = g_malloc(READ_BYTES);
    for (ssize_t count; tail->fd >= 0 && (count = read(tail->fd, bytes, READ_BYTES)) != 0;) {
        if (count < 0)
            return fail_errno(error, "read", tail->path);
        g_string_append_len(unread, bytes, count);
    }
    const char *end = memrchr(unread->str, '\n', unread->len);
    gssize length = last ? (gssize)unread->len : end ? end + 1 - unread->str : 0;
    g_autofree char *text = g_utf8_make_valid(unread->str, length);
    g_string_erase(unread, 0, length);
    for (char *rest = text; rest && *rest;)
        json_array_append_new(lines, json_string(strsep(&rest, "\n")));
    return true;
}
