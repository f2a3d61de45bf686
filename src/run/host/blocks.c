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
    Carrier carrier;
    double *numbers;
    uint8_t *tags;
    GString *text;
} Strip;

static void strip_free(gpointer data)
{
    Strip *strip = data;
    g_free(strip->numbers);
    g_free(strip->tags);
    g_string_free(strip->text, TRUE);
    g_free(strip);
}

/* A character has one first byte, and takes two units if it has four bytes. */
static size_t utf16_length(const char *text, size_t bytes)
{
    size_t units = 0;
    for (const uint8_t *at = (const uint8_t *)text; at < (const uint8_t *)text + bytes; at++)
        units += (size_t)((*at & 0xC0) != 0x80) + (*at >= 0xF0);
    return units;
}

static size_t put_text(Strip *strip, size_t row, const char *text, size_t bytes)
{
    strip->tags[row] = TAG_TEXT;
    strip->numbers[row] = (double)utf16_length(text, bytes);
    g_string_append_len(strip->text, text, (gssize)bytes);
    return bytes;
}

static size_t put_number(Strip *strip, size_t row, uint8_t tag, double number)
{
    strip->tags[row] = tag;
    strip->numbers[row] = number;
    return 0;
}

/* Returns the bytes of text that it added. */
static size_t put_cell(Strip *strip, size_t row, const Rows *rows, int column)
{
    if (rows_is_null(rows, column))
        return put_number(strip, row, TAG_NULL, 0);
    if (strip->carrier == CARRY_DOUBLE)
        return put_number(strip, row, TAG_NUMBER, rows_real(rows, column));
    if (strip->carrier == CARRY_TEXT) {
        size_t bytes = 0;
        const char *text = rows_bytes(rows, column, &bytes);
        return put_text(strip, row, text, bytes);
    }
    int64_t integer = rows_int(rows, column);
    if (strip->carrier == CARRY_BOOLEAN)
        return put_number(strip, row, integer ? TAG_TRUE : TAG_FALSE, 0);
    if (integer >= -EXACT_INTEGER && integer <= EXACT_INTEGER)
        return put_number(strip, row, TAG_NUMBER, (double)integer);
    g_autofree char *digits = g_strdup_printf("%" G_GINT64_FORMAT, integer);
    return put_text(strip, row, digits, strlen(digits));
}

static void append_padded(GString *block, const void *bytes, size_t length)
{
    static const char padding[sizeof(double)] = {0};
    g_string_append_len(block, bytes, (gssize)length);
    g_string_append_len(block, padding, (gssize)(-length % sizeof padding));
}

/* Empties the strips into `block`. */
static void pack(GString *block, const GPtrArray *strips, size_t rows)
{
    double head[] = {0, (double)rows, strips->len};
    append_padded(g_string_truncate(block, 0), head, sizeof head);
    FOR_EACH (Strip, strip, strips) {
        append_padded(block, &(double){(double)strip->text->len}, sizeof(double));
        append_padded(block, strip->numbers, rows * sizeof(double));
        append_padded(block, strip->tags, rows);
        append_padded(block, strip->text->str, strip->text->len);
        g_string_truncate(strip->text, 0);
    }
    head[0] = (double)block->len;
    memcpy(block->str, head, sizeof head);
}

static size_t fill(const GPtrArray *strips, Rows *rows, size_t most_rows)
{
    size_t row = 0;
    for (size_t bytes = 0; row < most_rows && bytes < BLOCK_TEXT_BYTES && rows_next(rows); row++)
        FOR_EACH (Strip, strip, strips)
            bytes += put_cell(strip, row, rows, (int)strip_index);
    return row;
}

bool blocks_write(Rows *rows, const Carrier *carriers, const char *path, int64_t *count, GError **error)
{
    g_auto(Fd) file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0)
        return fail_errno(error, "write", path);
    int width = rows_width(rows);
    size_t most_rows = MAX(BLOCK_CELLS / (size_t)width, 1);
    g_autoptr(GPtrArray) strips = g_ptr_array_new_with_free_func(strip_free);
    for (int i = 0; i < width; i++) {
        Strip strip = {carriers[i], g_new(double, most_rows), g_malloc(most_rows), g_string_new(NULL)};
        g_ptr_array_add(strips, g_memdup2(&strip, sizeof strip));
    }

    g_autoptr(GString) block = g_string_new(NULL);
    for (size_t filled; (filled = fill(strips, rows, most_rows)) > 0; *count += (int64_t)filled) {
        pack(block, strips, filled);
        if (!file_write_all(file, block->str, block->len, path, error))
            return false;
    }
    return rows_finish(rows, error);
}
