#include "load/read/input.h"

#include "base/cancel.h"
#include "base/file.h"
#include "base/limits.h"
#include "load/read/gzip.h"
#include "load/value/word.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

enum {
    BLOCK_BYTES = 256 << 10,
    MAGIC_BYTES = 8,
    LONGEST_CHARACTER = 8,
    UTF8_GROWTH = 4,

    /* After Ctrl-C, finished work is still saved if it is this small. */
    GRACE_BYTES = 16 << 20,
};

struct InputStream {
    const Cancel *cancel;
    char *name;
    char *encoding;
    FILE *file;
    Gzip *gzip;            /* NULL for a plain file */
    GIConv decoder;        /* NULL for UTF-8 */
    int64_t start, length; /* of the range */
    int64_t left;          /* bytes that may still be read */
    int64_t read;          /* bytes read so far */
    GByteArray *waiting;   /* read, and not yet in the window */
    GByteArray *window;
    bool started; /* the window has had text */
};

void input_free(Input *input)
{
    InputStream *stream = input->stream;
    g_clear_pointer(&stream->gzip, gzip_free);
    g_clear_pointer(&stream->file, fclose);
    if (stream->decoder)
        g_iconv_close(stream->decoder);
    g_byte_array_unref(stream->waiting);
    g_byte_array_unref(stream->window);
    g_free(stream->name);
    g_free(stream->encoding);
    g_free(stream);
    g_free(input);
}

/* Appends up to so many bytes; fewer only at the end of the file. */
static bool read_bytes(InputStream *stream, GByteArray *bytes, size_t wanted, GError **error)
{
    if (stream->read > GRACE_BYTES && !cancel_check(stream->cancel, error))
        return false;
    guint before = bytes->len;
    wanted = (size_t)MIN((int64_t)wanted, stream->left);
    g_byte_array_set_size(bytes, before + (guint)wanted);
    guint8 *to = bytes->data + before;
    size_t got =
        stream->gzip ? gzip_read(stream->gzip, to, wanted, error) : fread(to, 1, wanted, stream->file);
    if (*error)
        return false;
    if (ferror(stream->file))
        return fail_errno(error, "read", stream->name);
    g_byte_array_set_size(bytes, before + (guint)got);
    stream->read += (int64_t)got;
    stream->left = got < wanted ? 0 : stream->left - (int64_t)got;
    return true;
}

static bool starts_with(const GByteArray *bytes, const char *magic)
{
    return bytes->len >= strlen(magic) && memcmp(bytes->data, magic, strlen(magic)) == 0;
}

bool fail_spreadsheet(GError **error, const char *name, const char *kind)
{
    fail(error, PROBLEM_FILE_UNREADABLE, "%s is %s, which croft does not read", name, kind);
    return problem_hint(*error, "Open it in a spreadsheet, and save it as .xlsx or as CSV.");
}

bool fail_archive(GError **error, const char *name)
{
    fail(error, PROBLEM_FILE_UNREADABLE, "%s is a spreadsheet or a zip archive", name);
    return problem_hint(
        *error,
        "If it is an .xlsx workbook, set `format: \"xlsx\"`. Save another spreadsheet as .xlsx or as CSV, and unpack an archive.");
}

static bool open_stream(InputStream *stream, const InputFile *file, GError **error)
{
    stream->cancel = file->cancel;
    g_auto(Fd) fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat info;
    if (fd < 0 && errno == ENOENT)
        return fail(error, PROBLEM_FILE_NOT_FOUND, "%s does not exist", file->name);
    if (fd < 0 || fstat(fd, &info) != 0) {
        fail(error, PROBLEM_FILE_UNREADABLE, "cannot read %s: %s", file->name, g_strerror(errno));
        return problem_hint(*error, "Check the file's permissions.");
    }
    if (!S_ISREG(info.st_mode)) {
        fail(error, PROBLEM_FILE_UNREADABLE, "%s is not a regular file", file->name);
        return problem_hint(*error,
                            "Name a file, or the files in a folder with a glob such as `files/in/*.csv`.");
    }
    if (lseek(fd, file->start, SEEK_SET) < 0 || !(stream->file = fdopen(fd, "rb")))
        return fail_errno(error, "read", file->name);
    char magic[sizeof GZIP_MAGIC] = "";
    if (pread(fd, magic, sizeof magic - 1, file->start) > 0 && g_str_equal(magic, GZIP_MAGIC))
        stream->gzip = gzip_new(stream->file, stream->name);
    fd = -1;

    return read_bytes(stream, stream->waiting, MAGIC_BYTES, error);
}

static Input *input_new(const InputFile *file, GError **error)
{
    static const char nothing[WORD_PADDING] = {0};
    int64_t length = file->length < 0 ? INT64_MAX : file->length;
    g_autoptr(Input) input = g_new(Input, 1);
    *input = (Input){.at = nothing, .end = nothing, .line = 1, .stream = g_new(InputStream, 1)};
    *input->stream = (InputStream){
        .name = g_strdup(file->name),
        .encoding = g_strdup(file->encoding),
        .start = file->start,
        .length = length,
        .left = length,
        .waiting = g_byte_array_sized_new(MAGIC_BYTES),
        .window = g_byte_array_sized_new(WORD_PADDING),
    };
    return open_stream(input->stream, file, error) ? g_steal_pointer(&input) : NULL;
}

Input *input_open(const InputFile *file, GError **error)
{
    g_autoptr(Input) input = input_new(file, error);
    if (!input)
        return NULL;
    if (starts_with(input->stream->waiting, OLE_MAGIC)) {
        fail_spreadsheet(error, file->name, "an .xls workbook");
        return NULL;
    }
    if (starts_with(input->stream->waiting, ZIP_MAGIC)) {
        fail_archive(error, file->name);
        return NULL;
    }
    if (starts_with(input->stream->waiting, "PAR1\x15")) {
        fail(error, PROBLEM_FILE_UNREADABLE, "%s is a Parquet file", file->name);
        problem_hint(*error, "Set `format: \"parquet\"`.");
        return NULL;
    }
    if (file->encoding) {
        GIConv decoder = g_iconv_open("UTF-8", file->encoding);
        if ((intptr_t)decoder == -1) {
            fail(error, PROBLEM_ASSET_INVALID, "this system cannot decode `%s`", file->encoding);
            return NULL;
        }
        input->stream->decoder = decoder;
    }
    return g_steal_pointer(&input);
}

bool input_copy(const InputFile *file, const char *to, GError **error)
{
    g_autoptr(Input) input = input_new(file, error);
    if (!input)
        return false;
    g_auto(Fd) copy = open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (copy < 0)
        return fail_errno(error, "write", to);
    GByteArray *bytes = input->stream->waiting;
    while (bytes->len > 0) {
        if (!file_write_all(copy, bytes->data, bytes->len, to, error) ||
            !read_bytes(input->stream, g_byte_array_set_size(bytes, 0), BLOCK_BYTES, error))
            return false;
    }
    return true;
}

/* The end of the text that is UTF-8. A NUL is, though GLib stops at one. */
static const char *valid_end(const char *at, const char *end)
{
    enum {
        STRIDE = 4 * sizeof(uint64_t),
        STRETCH = 1024
    };
    while (at < end) {
        while (end - at >= STRIDE &&
               !((word_at(at) | word_at(at + 8) | word_at(at + 16) | word_at(at + 24)) & WORD_TOPS))
            at += STRIDE;
        const char *valid = at;
        g_utf8_validate_len(at, (size_t)MIN(end - at, STRETCH), &valid);
        if (valid == at && (at == end || *at != '\0'))
            break;
        at = valid == at ? at + 1 : valid;
    }
    return at;
}

static bool add_utf8(InputStream *stream, size_t wanted, GError **error)
{
    GByteArray *window = stream->window;
    guint before = window->len;
    g_byte_array_append(window, stream->waiting->data, stream->waiting->len);
    if (!read_bytes(stream, window, wanted, error))
        return false;
    const char *text = (const char *)window->data;
    guint valid = (guint)(valid_end(text + before, text + window->len) - text);
    g_byte_array_set_size(stream->waiting, 0);
    g_byte_array_append(stream->waiting, window->data + valid, window->len - valid);
    g_byte_array_set_size(window, valid);
    return true;
}

static bool add_decoded(InputStream *stream, size_t wanted, GError **error)
{
    if (!read_bytes(stream, stream->waiting, wanted, error))
        return false;
    char *from = (char *)stream->waiting->data;
    gsize from_left = stream->waiting->len;
    gsize room = (from_left + LONGEST_CHARACTER) * UTF8_GROWTH;
    guint before = stream->window->len;
    char *to = (char *)g_byte_array_set_size(stream->window, before + (guint)room)->data + before;
    if (from_left > 0)
        g_iconv(stream->decoder, &from, &from_left, &to, &room);
    if (from_left == 0 && stream->left == 0)
        g_iconv(stream->decoder, NULL, NULL, &to, &room);
    g_byte_array_remove_range(stream->waiting, 0, stream->waiting->len - (guint)from_left);

    /* A few decoders pass on what no character is. */
    const char *text = (const char *)stream->window->data;
    const char *valid = valid_end(text + before, to);
    if (valid < to)
        return fail(error, PROBLEM_FILE_UNREADABLE, "%s is not %s text", stream->name, stream->encoding);
    g_byte_array_set_size(stream->window, (guint)(to - text));
    return true;
}

static bool fail_to_decode(const Input *input, GError **error)
{
    const InputStream *stream = input->stream;
    int line = (int)(input->line + count_line_ends(input->at, input->end));
    fail(error, PROBLEM_FILE_UNREADABLE, "line %d of %s is not %s text: it has the byte 0x%02X", line,
         stream->name, stream->encoding ? stream->encoding : "UTF-8", stream->waiting->data[0]);
    problem_hint(
        *error, "Name the file's encoding, such as `csv: { encoding: \"windows-1252\" }` or `\"utf-16\"`, or "
                "save it as UTF-8.");
    return problem_at(*error, NULL, line, 0);
}

static void show_window(Input *input)
{
    static const guint8 padding[WORD_PADDING] = {0};
    static const char byte_order_mark[] = "\uFEFF";
    InputStream *stream = input->stream;
    guint length = stream->window->len;
    bool marked = !stream->started && starts_with(stream->window, byte_order_mark);
    stream->started |= length > 0;
    g_byte_array_append(stream->window, padding, sizeof padding);
    input->at = (const char *)stream->window->data + (marked ? strlen(byte_order_mark) : 0);
    input->end = (const char *)stream->window->data + length;
    input->ended = stream->left == 0 && stream->waiting->len == 0;
}

bool input_fail_row_size(const Input *input, int64_t line, GError **error)
{
    fail(error, PROBLEM_LIMIT_EXCEEDED, "the row at line %" G_GINT64_FORMAT " of %s is larger than %d MiB",
         line, input->stream->name, LIMIT_ROW_BYTES >> 20);
    problem_hint(*error, "Split it into smaller rows, or look for a quote that is never closed.");
    return problem_at(*error, NULL, (int)line, 0);
}

bool input_fill(Input *input, GError **error)
{
    InputStream *stream = input->stream;
    size_t kept = (size_t)(input->end - input->at);
    if (kept > LIMIT_ROW_BYTES + BLOCK_BYTES)
        return input_fail_row_size(input, input->line, error);
    if (kept > 0)
        memmove(stream->window->data, input->at, kept);
    g_byte_array_set_size(stream->window, (guint)kept);

    /* Doubling keeps the cost of a long row, which is scanned anew after each fill, linear. */
    size_t wanted = MIN(MAX(kept, BLOCK_BYTES), LIMIT_ROW_BYTES + 2 * BLOCK_BYTES - kept);
    if (!(stream->decoder ? add_decoded(stream, wanted, error) : add_utf8(stream, wanted, error)))
        return false;
    bool stuck = stream->window->len == kept && stream->waiting->len > 0;
    show_window(input);
    return !stuck || fail_to_decode(input, error);
}

bool input_can_seek(const Input *input)
{
    return !input->stream->decoder && !input->stream->gzip;
}

int64_t input_offset(const Input *input)
{
    return input->stream->read - input->stream->waiting->len - (input->end - input->at);
}

bool input_seek(Input *input, int64_t offset, GError **error)
{
    InputStream *stream = input->stream;
    if (fseeko(stream->file, stream->start + offset, SEEK_SET) < 0)
        return fail_errno(error, "read", stream->name);
    stream->read = offset;
    stream->left = stream->length - offset;
    g_byte_array_set_size(stream->waiting, 0);
    g_byte_array_set_size(stream->window, 0);
    show_window(input);
    return true;
}

bool input_seek_line(Input *input, int64_t offset, GError **error)
{
    if (!input_seek(input, offset, error))
        return false;
    for (int byte = 0; byte >= 0 && byte != '\n' && byte != '\r'; offset += byte >= 0)
        byte = getc(input->stream->file);
    return input_seek(input, offset, error);
}

int64_t count_line_ends(const char *start, const char *end)
{
    int64_t count = 0;
    for (const char *at = start; at < end; at++)
        count += *at == '\n' || (*at == '\r' && (at + 1 == end || at[1] != '\n'));
    return count;
}
