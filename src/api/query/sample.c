#include "api/query/sample.h"

#include "export/row_cursor.h"

enum {
    VALUE_BYTES = 4000
};

/* As much of the value as fits in about `*room` bytes, which go down by what it takes. Its kind stays. */
static json_t *shortened(json_t *value, int64_t *room)
{
    if (json_is_string(value)) {
        const char *text = json_string_value(value);
        int64_t allowed = MAX(*room, 0);
        *room -= (int64_t)json_string_length(value) + 2;
        if ((int64_t)json_string_length(value) <= allowed)
            return json_incref(value);
        const char *end = g_utf8_find_prev_char(text, text + allowed + 1);
        return json_pack("s%+", text, (size_t)(end - text), "…");
    }
    if (json_is_array(value)) {
        json_t *array = json_array();
        for (size_t i = 0; i < json_array_size(value) && *room >= 0; i++)
            json_array_append_new(array, shortened(json_array_get(value, i), room));
        return array;
    }
    if (!json_is_object(value)) {
        *room -= (int64_t)sizeof(double);
        return json_incref(value);
    }
    json_t *object = json_object();
    FOR_EACH_MEMBER (name, member, value)
        if ((*room -= (int64_t)strlen(name)) >= 0)
            json_object_set_new(object, name, shortened(member, room));
    return object;
}

/* A JSON value with a number that Jansson cannot hold is given as its text. */
static json_t *cell_to_json(const GString *cell, bool *cut)
{
    if (!cell)
        return json_null();
    g_autoptr(json_t) value = json_loadb(cell->str, cell->len, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    value = value ? value : json_text(cell->str);
    int64_t room = VALUE_BYTES;
    json_t *shown = cell->len > VALUE_BYTES ? shortened(value, &room) : json_incref(value);
    *cut |= room < 0;
    return shown;
}

json_t *sample_take(Db *db, const char *select, int limit, const Secrets *secrets, GError **error)
{
    Query query = {.db = db, .select = select, .limit = limit, .secrets = secrets};
    g_autoptr(Columns) columns = query_columns(&query, error);
    g_autoptr(RowCursor) cursor = columns ? row_cursor_open(&query, columns, CELLS_JSON, error) : NULL;
    if (!cursor)
        return NULL;
    g_autoptr(json_t) rows = json_array();
    bool cut = false;
    while (row_cursor_next(cursor)) {
        json_t *row = json_object();
        FOR_EACH (const Column, column, columns)
            json_object_set_new(row, column->name,
                                cell_to_json(row_cursor_cell(cursor, (int)column_index), &cut));
        json_array_append_new(rows, row);
    }
    if (!row_cursor_finish(cursor, error))
        return NULL;
    return json_pack("{s:o, s:O, s:b}", "columns", columns_to_json(columns), "rows", rows, "truncated", cut);
}
