#include "duck/columns.h"

static void column_free(gpointer data)
{
    Column *column = data;
    g_free(column->name);
    g_free(column->type);
    g_free(column);
}

Columns *columns_new(void)
{
    return g_ptr_array_new_with_free_func(column_free);
}

void columns_add(Columns *columns, const char *name, const char *type)
{
    Column *column = g_new(Column, 1);
    *column = (Column){g_strdup(name), g_strdup(type)};
    g_ptr_array_add(columns, column);
}

Columns *columns_copy(const Columns *columns)
{
    Columns *copy = columns_new();
    FOR_EACH (const Column, column, columns)
        columns_add(copy, column->name, column->type);
    return copy;
}

const Column *columns_find(const Columns *columns, const char *name)
{
    FOR_EACH (const Column, column, columns)
        if (g_ascii_strcasecmp(column->name, name) == 0)
            return column;
    return NULL;
}

bool columns_equal(const Columns *a, const Columns *b)
{
    if (a->len != b->len)
        return false;
    for (guint i = 0; i < a->len; i++) {
        const Column *left = a->pdata[i];
        const Column *right = b->pdata[i];
        if (!g_str_equal(left->name, right->name) || !g_str_equal(left->type, right->type))
            return false;
    }
    return true;
}

GStrv columns_names(const Columns *columns)
{
    GStrv names = g_new0(char *, columns->len + 1);
    for (guint i = 0; i < columns->len; i++)
        names[i] = g_strdup(((const Column *)columns->pdata[i])->name);
    return names;
}

char *columns_definition(const Columns *columns)
{
    GString *sql = g_string_new(NULL);
    FOR_EACH (const Column, column, columns)
        sql_item(sql, ", ", "%I %s", column->name, column->type);
    return g_string_free(sql, FALSE);
}

json_t *columns_to_json(const Columns *columns)
{
    json_t *json = json_array();
    FOR_EACH (const Column, column, columns)
        json_array_append_new(json, json_pack("{s:s, s:s}", "name", column->name, "type", column->type));
    return json;
}

Columns *columns_from_json(const json_t *json)
{
    Columns *columns = columns_new();
    for (size_t i = 0; i < json_array_size(json); i++) {
        const char *name = json_get_text(json_array_get(json, i), "name");
        const char *type = json_get_text(json_array_get(json, i), "type");
        if (name && type)
            columns_add(columns, name, type);
    }
    return columns;
}

Columns *columns_from_description(Rows *rows)
{
    Columns *columns = columns_new();
    while (rows_next(rows)) {
        g_autofree char *name = rows_text(rows, 0);
        g_autofree char *type = rows_text(rows, 1);
        columns_add(columns, name, type);
    }
    return columns;
}

Columns *db_describe(Db *db, const char *select, GError **error)
{
    static const char verb[] = "DESCRIBE ";
    g_autoptr(Rows) rows = db_query(db, error, "%s%s", verb, select);
    if (!rows) {
        int *offset = &problem_fields(*error)->offset;
        *offset = MAX(*offset - (int)strlen(verb), -1);
        return NULL;
    }
    return columns_from_description(rows);
}
