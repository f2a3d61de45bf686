#include "engine/trino/diff.h"

#include "engine/trino/types.h"
#include "engine/trino/values.h"

char *diff_row_id(const Columns *columns, const char *qualifier)
{
    g_autoptr(GString) texts = g_string_new(NULL);
    FOR_EACH (const Column, column, columns) {
        g_autoptr(Type) type = type_parse(column->type);
        g_autofree char *value = sql_format("%s.%I", qualifier, column->name);
        g_autofree char *text = value_text(type, value);
        sql_item(texts, ", ", "%s", text);
    }
    return sql_format("sha256(to_utf8(json_format(CAST(ROW(%s) AS json))))", texts->str);
}

char *diff_same_key(const EngineTable *table, const char *left, const char *right)
{
    GString *sql = g_string_new(NULL);
    FOR_EACH_STRING (name, table->key) {
        const Column *column = columns_find(table->columns, name);
        guint index = 0;
        g_ptr_array_find((GPtrArray *)table->columns, column, &index);
        g_autoptr(Type) type = type_parse(column->type);
        g_autofree char *one = sql_format("%s.%I", left, column->name);
        g_autofree char *other =
            right ? sql_format("%s.%I", right, column->name) : sql_format("s.c%d", (int)index);
        g_autofree char *one_id = value_identity(type, one), *other_id = value_identity(type, other);
        sql_item(sql, " AND ", "%s = %s", one_id, other_id);
    }
    return g_string_free(sql, FALSE);
}

char *diff_differs(const TrinoDiff *diff, guint index, const char *new_value, const char *old_value)
{
    const Column *column = diff->table->columns->pdata[index];
    g_autofree char *distinct = sql_format("%s IS DISTINCT FROM %s", new_value, old_value);
    if (diff->float_tolerance && g_str_equal(column->type, "DOUBLE"))
        return sql_format(
            "(%s AND NOT coalesce(is_finite(%s - %s) AND abs(%s - %s) <= 1e-12 * abs(%s), false))", distinct,
            new_value, old_value, new_value, old_value, old_value);
    /* The sign of a zero counts where it does in store/exact.c. */
    if (type_is_float(column->type))
        return sql_format("(%s OR coalesce(%s = 0 AND 1e0 / %s <> 1e0 / %s, false))", distinct, new_value,
                          new_value, old_value);
    if (!strstr(column->type, "DOUBLE"))
        return g_steal_pointer(&distinct);
    g_autoptr(Type) type = type_parse(column->type);
    g_autofree char *new_text = value_text(type, new_value), *old_text = value_text(type, old_value);
    return sql_format("%s IS DISTINCT FROM %s", new_text, old_text);
}

/* The rows with the new table's columns, and _loaded_at. */
static char *side_sql(const TrinoDiff *diff, const char *rows, const Columns *own)
{
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, diff->table->columns) {
        const Column *twin = columns_find(own, column->name);
        g_autoptr(Type) type = type_parse(column->type);
        g_autofree char *name = trino_type(type);
        if (twin && g_str_equal(twin->type, column->type))
            sql_append(values, "%I, ", column->name);
        else
            sql_append(values, "CAST(NULL AS %s) AS %I, ", name, column->name);
    }
    return sql_format("(SELECT %s" STAMP_COLUMN ", true AS _croft_there FROM %s)", values->str, rows);
}

static char *keyed_sql(const TrinoDiff *diff, const char *new_rows, const char *old_rows)
{
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(GString) differences = g_string_new(NULL);
    FOR_EACH (const Column, column, diff->table->columns) {
        g_autofree char *new_value = sql_format("n.%I", column->name),
                        *old_value = sql_format("o.%I", column->name);
        g_autofree char *differs = diff_differs(diff, column_index, new_value, old_value);
        sql_append(values, ", IF(n._croft_there, %s, %s) AS c%d, %s AS o%d", new_value, old_value,
                   (int)column_index, old_value, (int)column_index);
        sql_append(differences, " OR %s", differs);
    }
    g_autofree char *same_key = diff_same_key(diff->table, "n", "o");
    return sql_format(
        "(SELECT CASE WHEN o._croft_there IS NULL THEN 'added' WHEN n._croft_there IS NULL THEN 'removed'"
        "             ELSE 'changed' END AS change, n." STAMP_COLUMN " AS stamp%s"
        " FROM %s AS n FULL JOIN %s AS o ON %s"
        " WHERE o._croft_there IS NULL OR n._croft_there IS NULL%s)",
        values->str, new_rows, old_rows, same_key, differences->str);
}

/* Only the values whose number has changed are sorted. Of equal rows, the oldest stay. */
static char *keyless_sql(const TrinoDiff *diff, const char *new_rows, const char *old_rows)
{
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (const Column, column, diff->table->columns) {
        sql_append(values, ", r.%I AS c%d", column->name, (int)column_index);
        sql_append(names, ", c%d", (int)column_index);
    }
    g_autofree char *id = diff_row_id(diff->table->columns, "r");
    g_autofree char *all =
        sql_format("(SELECT %s AS id, true AS is_new, r." STAMP_COLUMN " AS stamp%s FROM %s AS r"
                   " UNION ALL SELECT %s, false, r." STAMP_COLUMN "%s FROM %s AS r)",
                   id, values->str, new_rows, id, values->str, old_rows);
    return sql_format(
        "(SELECT CASE WHEN is_new THEN 'added' WHEN place > wanted THEN 'removed' ELSE 'kept' END AS change,"
        "        id, NOT is_new AND place = stored AS last, stamp%s"
        " FROM (SELECT *, row_number() OVER (PARTITION BY id, is_new ORDER BY stamp) AS place"
        "       FROM %s AS every_row JOIN"
        "            (SELECT id, count_if(is_new) AS wanted, count_if(NOT is_new) AS stored FROM %s"
        "             GROUP BY id HAVING count_if(is_new) <> count_if(NOT is_new)) AS uneven USING (id))"
        " WHERE IF(is_new, place > stored, wanted < stored))",
        names->str, all, all);
}

char *diff_sql(const Engine *engine, const TrinoDiff *diff)
{
    g_autofree char *table = trino_table(engine, diff->table->name);
    g_autofree char *new_rows = side_sql(diff, table, diff->table->columns);
    g_autofree char *old_rows = side_sql(diff, diff->old, diff->old_columns);
    return (strings_count(diff->table->key) ? keyed_sql : keyless_sql)(diff, new_rows, old_rows);
}
