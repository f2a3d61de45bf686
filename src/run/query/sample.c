#include "run/query/sample.h"

#include "run/query/result.h"

/* A JSON value with a number that Jansson cannot hold is given as its text. */
static json_t *cell_to_json(const GString *cell)
{
    if (!cell)
        return json_null();
    json_t *value = json_loadb(cell->str, cell->len, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    return value ? value : json_text(cell->str);
}

json_t *sample_take(Db *db, const char *select, int limit, const Secrets *secrets, GError **error)
{
    Query query = {.db = db, .select = select, .limit = limit, .secrets = secrets};
    g_autoptr(Columns) columns = query_columns(&query, error);
    g_autoptr(Result) result = columns ? result_open(&query, columns, CELLS_JSON, error) : NULL;
    if (!result)
        return NULL;
    g_autoptr(json_t) rows = json_array();
    while (result_next(result)) {
        json_t *row = json_object();
        FOR_EACH (const Column, column, columns)
            json_object_set_new(row, column->name, cell_to_json(result_cell(result, (int)column_index)));
        json_array_append_new(rows, row);
    }
    if (!result_finish(result, error))
        return NULL;
    return json_pack("{s:o, s:O}", "columns", columns_to_json(columns), "rows", rows);
}
