#include "run/host/blocks.h"

#include "base/file.h"

#include <fcntl.h>

enum {
    BLOCK_CELLS = 32 * 1024,
    BLOCK_TEXT_BYTES = 1 << 20, /* after which a block ends early */
};

enum {
    TAG_NULL,
    TAG_FALSE,
    TAG_TRUE,
    TAG_NUMBER,
    TAG_TEXT
};

#define EXACT_INTEGER (INT64_C(1) << 53)

/* One column of the block in hand. */
typedef struct {
    WireType wire_type;
    double *numbers;
    uint8_t *tags;
    GString *text;
} ColumnBuffer;

static void column_buffer_free(gpointer data)
{
    ColumnBuffer *buffer = data;
    g_free(buffer->numbers);
    g_free(buffer->tags);
    g_string_free(buffer->text, TRUE);
    g_free(buffer);
}

/* A character has one first byte, and takes two units if it has four bytes. */
static size_t utf16_length(const char *text, size_t bytes)
{
    size_t units = 0;
    for (const uint8_t *at = (const uint8_t *)text; at < (const uint8_t *)text + bytes; at++)
        units += (size_t)((*at & 0xC0) != 0x80) + (*at >= 0xF0);
    return units;
}

static size_t put_text(ColumnBuffer *buffer, size_t row, const char *text, size_t bytes)
{
    buffer->tags[row] = TAG_TEXT;
    buffer->numbers[row] = (double)utf16_length(text, bytes);
    g_string_append_len(buffer->text, text, (gssize)bytes);
    return bytes;
}

static size_t put_number(ColumnBuffer *buffer, size_t row, uint8_t tag, double number)
{
    buffer->tags[row] = tag;
    buffer->numbers[row] = number;
    return 0;
}

/* Returns the bytes of text that it added. */
static size_t put_cell(ColumnBuffer *buffer, size_t row, const Rows *rows, int column)
{
    if (rows_is_null(rows, column))
        return put_number(buffer, row, TAG_NULL, 0);
    if (buffer->wire_type == WIRE_DOUBLE)
        return put_number(buffer, row, TAG_NUMBER, rows_real(rows, column));
    if (buffer->wire_type == WIRE_TEXT) {
        size_t bytes = 0;
        const char *text = rows_bytes(rows, column, &bytes);
        return put_text(buffer, row, text, bytes);
    }
    int64_t integer = rows_int(rows, column);
    if (buffer->wire_type == WIRE_BOOLEAN)
        return put_number(buffer, row, integer ? TAG_TRUE : TAG_FALSE, 0);
    if (integer >= -EXACT_INTEGER && integer <= EXACT_INTEGER)
        return put_number(buffer, row, TAG_NUMBER, (double)integer);
    g_autofree char *digits = g_strdup_printf("%" G_GINT64_FORMAT, integer);
    return put_text(buffer, row, digits, strlen(digits));
}

static void append_padded(GString *block, const void *bytes, size_t length)
{
    static const char padding[sizeof(double)] = {0};
    g_string_append_len(block, bytes, (gssize)length);
    g_string_append_len(block, padding, (gssize)(-length % sizeof padding));
}

/* Empties the buffers into `block`. */
static void pack(GString *block, const GPtrArray *buffers, size_t rows)
{
    double head[] = {0, (double)rows, buffers->len};
    append_padded(g_string_truncate(block, 0), head, sizeof head);
    FOR_EACH (ColumnBuffer, buffer, buffers) {
        append_padded(block, &(double){(double)buffer->text->len}, sizeof(double));
        append_padded(block, buffer->numbers, rows * sizeof(double));
        append_padded(block, buffer->tags, rows);
        append_padded(block, buffer->text->str, buffer->text->len);
        g_string_truncate(buffer->text, 0);
    }
    head[0] = (double)block->len;
    memcpy(block->str, head, sizeof head);
}

static size_t fill(const GPtrArray *buffers, Rows *rows, size_t most_rows)
{
    size_t row = 0;
    for (size_t bytes = 0; row < most_rows && bytes < BLOCK_TEXT_BYTES && rows_next(rows); row++)
        FOR_EACH (ColumnBuffer, buffer, buffers)
            bytes += put_cell(buffer, row, rows, (int)buffer_index);
    return row;
}

bool blocks_write(Rows *rows, const WireType *wire_types, const char *path, int64_t *count, GError **error)
{
    g_auto(Fd) file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0)
        return fail_errno(error, "write", path);
    int width = rows_width(rows);
    size_t most_rows = MAX(BLOCK_CELLS / (size_t)width, 1);
    g_autoptr(GPtrArray) buffers = g_ptr_array_new_with_free_func(column_buffer_free);
    for (int i = 0; i < width; i++) {
        ColumnBuffer buffer = {wire_types[i], g_new(double, most_rows), g_malloc(most_rows),
                               g_string_new(NULL)};
        g_ptr_array_add(buffers, g_memdup2(&buffer, sizeof buffer));
    }

    g_autoptr(GString) block = g_string_new(NULL);
    for (size_t filled; (filled = fill(buffers, rows, most_rows)) > 0; *count += (int64_t)filled) {
        pack(block, buffers, filled);
        if (!file_write_all(file, block->str, block->len, path, error))
            return false;
    }
    return rows_finish(rows, error);
}
