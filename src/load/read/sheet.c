#include "load/read/sheet.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/words.h"

#include <fcntl.h>

enum {
    FLUSH_BYTES = 256 << 10,
    TOP_ROWS = 256,
    LONGEST_NAME_BYTES = 200,
    MOST_MERGES = 2 * LIMIT_COLUMNS,
};

struct SheetWriter {
    char *path;
    const char *name;
    Fd fd;
    GString *buffer;
    uint64_t flushed, row_start;
    int row, width;
    bool used[SHEET_MOST_COLUMNS];
    SheetMap *map;
};

void sheet_map_free(SheetMap *map)
{
    g_array_unref(map->columns);
    g_array_unref(map->merges);
    g_hash_table_unref(map->top_texts);
    g_free(map);
}

SheetWriter *sheet_writer_new(const char *path, const char *name, GError **error)
{
    Fd fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0) {
        fail_errno(error, "write", path);
        return NULL;
    }
    SheetMap *map = g_new0(SheetMap, 1);
    map->columns = g_array_new(FALSE, FALSE, sizeof(int));
    map->merges = g_array_new(FALSE, FALSE, sizeof(MergedRange));
    map->top_texts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    SheetWriter *writer = g_new(SheetWriter, 1);
    *writer = (SheetWriter){
        .path = g_strdup(path), .name = name, .fd = fd, .buffer = g_string_new(NULL), .row = 1, .map = map};
    return writer;
}

void sheet_writer_free(SheetWriter *writer)
{
    close(writer->fd);
    g_clear_pointer(&writer->map, sheet_map_free);
    g_string_free(writer->buffer, TRUE);
    g_free(writer->path);
    g_free(writer);
}

uint64_t sheet_writer_bytes(const SheetWriter *writer)
{
    return writer->flushed + writer->buffer->len;
}

static bool flush(SheetWriter *writer, GError **error)
{
    GString *buffer = writer->buffer;
    writer->flushed += buffer->len;
    bool written = file_write_all(writer->fd, buffer->str, buffer->len, writer->path, error);
    g_string_truncate(buffer, 0);
    return written;
}

static inline void append_count(GString *text, uint32_t count)
{
    if (count >= 10)
        append_count(text, count / 10);
    g_string_append_c(text, (char)('0' + count % 10));
}

static gpointer place_key(int row, int column)
{
    return GINT_TO_POINTER(row * SHEET_MOST_COLUMNS + column);
}

static bool check_limits(const SheetWriter *writer, GError **error)
{
    if (writer->width > LIMIT_COLUMNS) {
        g_autofree char *limit = count_of(LIMIT_COLUMNS, "column");
        fail(error, PROBLEM_LIMIT_EXCEEDED, "%s has more than %s", writer->name, limit);
        return problem_hint(*error, "Keep fewer columns in the sheet.");
    }
    return sheet_writer_bytes(writer) - writer->row_start <= LIMIT_ROW_BYTES ||
           fail(error, PROBLEM_LIMIT_EXCEEDED, "row %d of %s has over %d MB", writer->row, writer->name,
                LIMIT_ROW_BYTES >> 20);
}

bool sheet_writer_add(SheetWriter *writer, int row, const Cell *cell, bool is_time, GError **error)
{
    GString *buffer = writer->buffer;
    for (; writer->row < row; writer->row++) {
        g_string_append_c(buffer, '\n');
        writer->row_start = sheet_writer_bytes(writer);
    }
    append_count(buffer, cell->field);
    g_string_append_c(buffer, (char)('a' + cell->kind));
    append_count(buffer, cell->length);
    g_string_append_c(buffer, ':');
    g_string_append_len(buffer, cell->text, cell->length);
    g_string_append_c(buffer, '\t');

    writer->width += !writer->used[cell->field];
    writer->used[cell->field] = true;
    writer->map->times[cell->field] += is_time;
    if (row <= TOP_ROWS && cell->length <= LONGEST_NAME_BYTES)
        g_hash_table_insert(writer->map->top_texts, place_key(row, cell->field),
                            g_strstrip(g_strndup(cell->text, cell->length)));
    return check_limits(writer, error) && (buffer->len < FLUSH_BYTES || flush(writer, error));
}

void sheet_writer_merge(SheetWriter *writer, MergedRange merge)
{
    SheetMap *map = writer->map;
    if (merge.top < 1 || merge.top > TOP_ROWS || merge.left < 0 || map->merges->len == MOST_MERGES)
        return;
    merge.text = g_hash_table_lookup(map->top_texts, place_key(merge.top, merge.left));
    if (merge.text)
        g_array_append_val(map->merges, merge);
}

SheetMap *sheet_writer_finish(SheetWriter *writer, GError **error)
{
    SheetMap *map = writer->map;
    for (int column = 0; column < SHEET_MOST_COLUMNS; column++) {
        map->positions[column] = (uint16_t)map->columns->len;
        if (writer->used[column])
            g_array_append_val(map->columns, column);
    }
    g_string_append_c(writer->buffer, '\n');
    return flush(writer, error) ? g_steal_pointer(&writer->map) : NULL;
}

static inline uint32_t read_count(const char **at)
{
    uint32_t count = 0;
    for (; g_ascii_isdigit(**at); ++*at)
        count = count * 10 + (uint32_t)(**at - '0');
    return count;
}

int sheet_split_row(const SheetMap *map, const char **at, const char *end, Cell *cells)
{
    const char *next = *at;
    int count = 0;
    while (next < end && *next != '\n') {
        uint32_t column = read_count(&next);
        if (next == end)
            return -1;
        uint8_t kind = (uint8_t)(*next++ - 'a');
        uint32_t length = read_count(&next);
        if (end - next < (ptrdiff_t)length + 2)
            return -1;
        g_assert(column < SHEET_MOST_COLUMNS && count < LIMIT_COLUMNS);
        cells[count++] =
            (Cell){.text = next + 1, .length = length, .field = map->positions[column], .kind = kind};
        next += length + 2;
    }
    if (next == end)
        return -1;
    *at = next + 1;
    return count;
}
