#include "run/transform/key_table.h"

#include "store/change_log.h"
#include "store/side_table.h"
#include "store/side_write.h"

Columns *key_columns(const Columns *columns, Strings key)
{
    g_autoptr(Columns) found = columns_new();
    FOR_EACH_STRING (name, key) {
        const Column *column = columns_find(columns, name);
        if (!column)
            return NULL;
        columns_add(found, column->name, column->type);
    }
    return g_steal_pointer(&found);
}

bool same_names(const Columns *a, const Columns *b)
{
    FOR_EACH (const Column, column, a)
        if (!columns_find(b, column->name))
            return false;
    return a->len == b->len;
}

void side_add(Columns *columns, const char *side, const Columns *key)
{
    FOR_EACH (const Column, column, key) {
        g_autofree char *name = g_strconcat(side, column->name, NULL);
        columns_add(columns, name, column->type);
    }
}

char *side_names(const char *side, const Columns *key)
{
    g_autoptr(Columns) columns = columns_new();
    side_add(columns, side, key);
    g_auto(GStrv) names = columns_names(columns);
    return sql_format("%N", names);
}

char *side_select(const char *side, const Columns *key)
{
    GString *sql = g_string_new(NULL);
    FOR_EACH (const Column, column, key) {
        g_autofree char *name = g_strconcat(side, column->name, NULL);
        sql_item(sql, ", ", "%I AS %I", column->name, name);
    }
    return g_string_free(sql, FALSE);
}

Columns *key_table_columns(Transaction *tx, const char *part, GError **error)
{
    g_autofree char *table = side_table_sql(tx->session, tx->state->name, part);
    g_autofree char *select = sql_format("FROM %s", table);
    return side_table_exists(tx->session, tx->state->name, part) ? db_describe(tx->db, select, error) : NULL;
}

static bool convert(Transaction *tx, const char *part, const Columns *stored, const Columns *wanted,
                    GError **error)
{
    g_autofree char *table = side_table_sql(tx->session, tx->state->name, part);
    g_autoptr(GString) casts = g_string_new(NULL);
    FOR_EACH (const Column, column, wanted)
        if (!g_str_equal(columns_find(stored, column->name)->type, column->type))
            sql_item(casts, ", ", "TRY_CAST(%I AS %s) AS %I", column->name, column->type, column->name);
    return casts->len == 0 ||
           (change_log_reshape(tx, part, stored, wanted, NULL, error) &&
            db_run(tx->db, error, "CREATE OR REPLACE TABLE %s AS SELECT * REPLACE (%s) FROM %s", table,
                   casts->str, table));
}

char *key_table_prepare(Transaction *tx, const char *part, const Columns *columns, bool empty, GError **error)
{
    g_autofree char *table = side_table_sql(tx->session, tx->state->name, part);
    g_autoptr(Columns) stored =
        !empty || side_clear(tx, part, error) ? key_table_columns(tx, part, error) : NULL;
    if (*error)
        return NULL;
    if (stored && same_names(stored, columns))
        return convert(tx, part, stored, columns, error) ? g_steal_pointer(&table) : NULL;
    tx->logged &= !stored;
    g_autofree char *definition = columns_definition(columns);
    return db_run(tx->db, error, "CREATE OR REPLACE TABLE %s (%s)", table, definition)
               ? g_steal_pointer(&table)
               : NULL;
}
