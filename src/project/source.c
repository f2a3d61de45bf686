#include "project/source.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/words.h"
#include "sql/place.h"

#include <fcntl.h>
#include <sys/stat.h>

static bool check_size(const struct stat *info, const char *file, GError **error)
{
    if (info->st_size <= LIMIT_SOURCE_BYTES)
        return true;
    fail(error, PROBLEM_LIMIT_EXCEEDED, "%s is larger than the limit of %d MiB for a source file", file,
         LIMIT_SOURCE_BYTES >> 20);
    return problem_hint(*error, "Keep data in files/, and load it with an ingest (`croft new file NAME`).");
}

bool source_check(const char *root, const char *file, GError **error)
{
    g_autofree char *path = g_build_filename(root, file, NULL);
    struct stat info;
    return stat(path, &info) == 0 ? check_size(&info, file, error) : fail_errno(error, "read", file);
}

static char *read_bytes(const char *root, const char *file, size_t *length, GError **error)
{
    g_autofree char *path = g_build_filename(root, file, NULL);
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat info;
    if (fd < 0 || fstat(fd, &info) != 0) {
        fail_errno(error, "read", file);
        return NULL;
    }
    if (!check_size(&info, file, error))
        return NULL;
    g_autofree char *bytes = g_malloc0((size_t)info.st_size + 1);
    for (ssize_t got = 1; got > 0 && *length < (size_t)info.st_size; *length += (size_t)got) {
        got = read(fd, bytes + *length, (size_t)info.st_size - *length);
        if (got < 0) {
            fail_errno(error, "read", file);
            return NULL;
        }
    }
    return g_steal_pointer(&bytes);
}

/* In place. Returns the new length. */
static size_t tidy(char *text, size_t length)
{
    size_t kept = 0;
    for (size_t i = (size_t)(skip_byte_order_mark(text) - text); i < length; i++)
        if (text[i] != '\r' || text[i + 1] != '\n')
            text[kept++] = (char)(text[i] == '\r' ? '\n' : text[i]);
    text[kept] = '\0';
    return kept;
}

char *source_read(const char *root, const char *file, ProblemCode invalid, GError **error)
{
    size_t length = 0;
    g_autofree char *text = read_bytes(root, file, &length, error);
    if (!text)
        return NULL;
    const char *end = NULL;
    if (g_utf8_validate_len(text, tidy(text, length), &end))
        return g_steal_pointer(&text);
    Place place = place_of(text, (size_t)(end - text));
    fail(error, invalid, "%s is not UTF-8 text: it has the byte 0x%02X here", file, (guchar)*end);
    problem_hint(*error, "Save the file as UTF-8.");
    problem_at(*error, file, place.line, place.column);
    return NULL;
}
