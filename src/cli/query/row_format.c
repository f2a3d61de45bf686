#include "cli/query/row_format.h"

#include "cli/terminal/sample_table.h"
#include "run/query/json_text.h"

#include <unistd.h>

/* A table must see its rows to align them, so a long result is drawn as several. */
enum {
    TABLE_CELLS = 200 * 1000,
    TABLE_BYTES = 8 << 20,
};

typedef struct {
    const RowStyle *style;
    const Columns *columns;
    RowCursor *result;
    GString *out;
    int64_t written;
    GStrv keys; /* the columns' names as JSON */
    Page *page;
    Grid *grid;
    size_t grid_cells, grid_bytes;
    bool cut;
} Writer;

static void writer_clear(Writer *writer)
{
    g_clear_pointer(&writer->grid, grid_free);
    page_free(writer->page);
    g_strfreev(writer->keys);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Writer, writer_clear)

static void table_begin(Writer *writer)
{
    writer->grid = values_grid_new(writer->page, writer->columns);
    writer->grid_cells = writer->grid_bytes = 0;
}

static void table_end(Writer *writer)
{
    writer->cut |= grid_draw(writer->grid);
    g_clear_pointer(&writer->grid, grid_free);
    g_string_append(writer->out, writer->page->text->str);
    g_string_truncate(writer->page->text, 0);
}

static void table_row(Writer *writer)
{
    if (writer->grid_cells >= TABLE_CELLS || writer->grid_bytes >= TABLE_BYTES) {
        table_end(writer);
        table_begin(writer);
    }
    for (int i = 0; i < (int)writer->columns->len; i++) {
        const GString *cell = row_cursor_cell(writer->result, i);
        values_grid_cell(writer->grid, cell ? cell->str : NULL, cell ? cell->len : 0);
        writer->grid_cells++;
        writer->grid_bytes += cell ? cell->len : 0;
    }
}

/* A spreadsheet passes over spaces on its way to the sign that starts a formula. */
static bool is_formula(const char *text)
{
    char first = text[strspn(text, " \n")];
    return first && strchr("=+-@\t\r", first);
}

/* Empty text is quoted, to tell it from NULL. `text` is terminated, though it may also hold NUL bytes. */
static void csv_field(Writer *writer, const char *text, size_t length, bool guarded)
{
    g_autofree char *spelt = writer->style->terminal ? value_spelt(text, length) : NULL;
    g_autofree char *clean = spelt ? page_clean(writer->page, spelt) : NULL;
    if (clean) {
        text = clean;
        length = strlen(clean);
    }
    bool quoted = length == 0 || strcspn(text, ",\"\r\n") < length;
    if (quoted)
        g_string_append_c(writer->out, '"');
    if (guarded && !writer->style->raw && is_formula(text))
        g_string_append_c(writer->out, '\'');
    const char *end = text + length;
    for (const char *quote; quoted && (quote = memchr(text, '"', (size_t)(end - text))); text = quote + 1)
        g_string_append_c(g_string_append_len(writer->out, text, quote + 1 - text), '"');
    g_string_append_len(writer->out, text, end - text);
    if (quoted)
        g_string_append_c(writer->out, '"');
}

static void csv_begin(Writer *writer)
{
    FOR_EACH (const Column, column, writer->columns) {
        csv_field(writer, column->name, strlen(column->name), true);
        g_string_append_c(writer->out, column_index + 1 < writer->columns->len ? ',' : '\n');
    }
}

static void csv_row(Writer *writer)
{
    int width = (int)writer->columns->len;
    for (int i = 0; i < width; i++) {
        const GString *cell = row_cursor_cell(writer->result, i);
        if (cell)
            csv_field(writer, cell->str, cell->len, row_cursor_kind(writer->result, i) == VALUE_TEXT);
        g_string_append_c(writer->out, i + 1 < width ? ',' : '\n');
    }
}

static void ndjson_begin(Writer *writer)
{
    writer->keys = g_new0(char *, writer->columns->len + 1);
    FOR_EACH (const Column, column, writer->columns) {
        g_autoptr(json_t) name = json_text(column->name);
        g_autofree char *json = json_print(name);
        GString *key = g_string_new(column_index ? "," : "{");
        json_text_tidy(key, json, strlen(json), NULL);
        writer->keys[column_index] = g_string_free(g_string_append_c(key, ':'), FALSE);
    }
}

static void append_object(Writer *writer)
{
    for (int i = 0; writer->keys[i]; i++) {
        const GString *cell = row_cursor_cell(writer->result, i);
        g_string_append(writer->out, writer->keys[i]);
        g_string_append_len(writer->out, cell ? cell->str : "null", cell ? (gssize)cell->len : -1);
    }
    g_string_append_c(writer->out, '}');
}

static void ndjson_row(Writer *writer)
{
    append_object(writer);
    g_string_append_c(writer->out, '\n');
}

static void array_begin(Writer *writer)
{
    ndjson_begin(writer);
    g_string_append_c(writer->out, '[');
}

static void array_row(Writer *writer)
{
    if (writer->written)
        g_string_append_c(writer->out, ',');
    append_object(writer);
}

static void array_end(Writer *writer)
{
    g_string_append_c(writer->out, ']');
}

static const struct {
    CellForm cells;
    void (*begin)(Writer *writer);
    void (*row)(Writer *writer);
    void (*end)(Writer *writer); /* may be NULL */
} FORMATS[] = {
    [ROWS_TABLE] = {CELLS_TEXT, table_begin, table_row, table_end},
    [ROWS_CSV] = {CELLS_TEXT, csv_begin, csv_row, NULL},
    [ROWS_NDJSON] = {CELLS_JSON, ndjson_begin, ndjson_row, NULL},
    [ROWS_JSON] = {CELLS_JSON, array_begin, array_row, array_end},
};

bool rows_format(const Query *query, const Columns *columns, const RowStyle *style, HeldOutput *held,
                 RowTally *tally, GError **error)
{
    Query one_more = *query;
    one_more.limit = style->limit && style->limit < INT64_MAX ? style->limit + 1 : 0;
    g_autoptr(RowCursor) result = row_cursor_open(&one_more, columns, FORMATS[style->format].cells, error);
    if (!result)
        return false;

    g_auto(Writer) writer = {.style = style,
                             .columns = columns,
                             .result = result,
                             .out = held_buffer(held),
                             .page = page_new(STDOUT_FILENO, query->secrets)};
    FORMATS[style->format].begin(&writer);
    bool more = row_cursor_next(result);
    for (; more && (!style->limit || writer.written < style->limit); more = row_cursor_next(result)) {
        FORMATS[style->format].row(&writer);
        writer.written++;
        if (!held_settle(held, error))
            return false;
    }
    if (FORMATS[style->format].end)
        FORMATS[style->format].end(&writer);
    *tally = (RowTally){writer.written, more, writer.cut};
    return row_cursor_finish(result, error);
}
