#include "export/row_writer.h"

#include "export/json_text.h"

/* A spreadsheet passes over spaces on its way to the sign that starts a formula. */
static bool is_formula(const char *text)
{
    char first = text[strspn(text, " \n")];
    return first && strchr("=+-@\t\r", first);
}

/* Empty text is quoted, to tell it from NULL. `text` is terminated, though it may also hold NUL bytes. */
static void csv_field(RowWriter *writer, const char *text, size_t length, bool guarded)
{
    g_autofree char *clean = writer->spell ? writer->spell(text, length) : NULL;
    if (clean) {
        text = clean;
        length = strlen(clean);
    }
    bool quoted = length == 0 || strcspn(text, ",\"\r\n") < length;
    if (quoted)
        g_string_append_c(writer->out, '"');
    if (guarded && !writer->raw && is_formula(text))
        g_string_append_c(writer->out, '\'');
    const char *end = text + length;
    for (const char *quote; quoted && (quote = memchr(text, '"', (size_t)(end - text))); text = quote + 1)
        g_string_append_c(g_string_append_len(writer->out, text, quote + 1 - text), '"');
    g_string_append_len(writer->out, text, end - text);
    if (quoted)
        g_string_append_c(writer->out, '"');
}

static void csv_begin(RowWriter *writer)
{
    FOR_EACH (const Column, column, writer->columns) {
        csv_field(writer, column->name, strlen(column->name), true);
        g_string_append_c(writer->out, column_index + 1 < writer->columns->len ? ',' : '\n');
    }
}

static void csv_row(RowWriter *writer)
{
    int width = (int)writer->columns->len;
    for (int i = 0; i < width; i++) {
        const GString *cell = row_cursor_cell(writer->cursor, i);
        if (cell)
            csv_field(writer, cell->str, cell->len, row_cursor_kind(writer->cursor, i) == VALUE_TEXT);
        g_string_append_c(writer->out, i + 1 < width ? ',' : '\n');
    }
}

static void ndjson_begin(RowWriter *writer)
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

static void append_object(RowWriter *writer)
{
    for (int i = 0; writer->keys[i]; i++) {
        const GString *cell = row_cursor_cell(writer->cursor, i);
        g_string_append(writer->out, writer->keys[i]);
        g_string_append_len(writer->out, cell ? cell->str : "null", cell ? (gssize)cell->len : -1);
    }
    g_string_append_c(writer->out, '}');
}

static void ndjson_row(RowWriter *writer)
{
    append_object(writer);
    g_string_append_c(writer->out, '\n');
}

static void array_begin(RowWriter *writer)
{
    ndjson_begin(writer);
    g_string_append_c(writer->out, '[');
}

static void array_row(RowWriter *writer)
{
    if (writer->written)
        g_string_append_c(writer->out, ',');
    append_object(writer);
}

static void array_end(RowWriter *writer)
{
    g_string_append_c(writer->out, ']');
}

const RowWriter CSV_WRITER = {.cells = CELLS_TEXT, .begin = csv_begin, .row = csv_row};
const RowWriter NDJSON_WRITER = {.cells = CELLS_JSON, .begin = ndjson_begin, .row = ndjson_row};
const RowWriter JSON_WRITER = {.cells = CELLS_JSON, .begin = array_begin, .row = array_row, .end = array_end};

bool rows_write(const Query *query, const Columns *columns, RowWriter *writer, OutputBuffer *output,
                bool *more, GError **error)
{
    Query one_more = *query;
    one_more.limit = query->limit && query->limit < INT64_MAX ? query->limit + 1 : 0;
    g_autoptr(RowCursor) cursor = row_cursor_open(&one_more, columns, writer->cells, error);
    if (!cursor)
        return false;
    writer->columns = columns;
    writer->cursor = cursor;
    writer->out = output_buffer_text(output);
    writer->begin(writer);
    bool going = true;
    while (going && (*more = row_cursor_next(cursor)) && (!query->limit || writer->written < query->limit)) {
        writer->row(writer);
        writer->written++;
        going = output_buffer_settle(output, error);
    }
    if (writer->end)
        writer->end(writer);
    g_clear_pointer(&writer->keys, g_strfreev);
    return going && row_cursor_finish(cursor, error);
}
