/* Writing changes to a table. Each write is one MERGE, and so one snapshot, or none if nothing differs. */
#include "engine/trino/diff.h"

static char *merge_sql(const Engine *engine, const EngineTable *table, const EngineStaged *staged)
{
    g_autofree char *name = trino_table(engine, table->name);
    EngineTable wanted = {staged->table, table->columns, table->key};
    g_autofree char *changes =
        diff_sql(engine, &(TrinoDiff){&wanted, name, table->columns, staged->float_tolerance});
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(GString) assignments = g_string_new(NULL);
    FOR_EACH (const Column, column, table->columns) {
        sql_append(values, "s.c%d, ", (int)column_index);
        sql_append(assignments, "%I = s.c%d, ", column->name, (int)column_index);
    }
    g_autofree char *same_key = diff_same_key(table, "t", NULL), *id = diff_row_id(table->columns, "t");
    if (*same_key)
        return sql_format("MERGE INTO %s AS t\nUSING %s AS s ON %s"
                          " WHEN MATCHED AND s.change = 'removed' THEN DELETE"
                          " WHEN MATCHED THEN UPDATE SET %s" STAMP_COLUMN " = s.stamp"
                          " WHEN NOT MATCHED THEN INSERT VALUES (%ss.stamp)",
                          name, changes, same_key, assignments->str, values->str);
    return sql_format("MERGE INTO %s AS t\nUSING (SELECT * FROM %s WHERE last OR change <> 'removed') AS s"
                      " ON %s = IF(s.last, s.id)"
                      " WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (%ss.stamp)",
                      name, changes, id, values->str);
}

/* MERGE tells only how many rows it touched. With the rows that have the new stamp, and the table's size
 * before and after, that gives the rest, and the join need not run twice. */
bool engine_merge(Engine *engine, const EngineTable *table, const EngineStaged *staged, WriteCounts *counts,
                  GError **error)
{
    g_autofree char *name = trino_table(engine, table->name), *stamp = trino_instant(staged->stamp_us);
    g_autofree char *merge = merge_sql(engine, table, staged);
    bool keyed = strings_count(table->key) > 0;
    int64_t before = 0, touched = 0, stamped = 0;
    if (!trino_count(engine, &before, error, "SELECT count(*) FROM %s", name) ||
        !trino_count(engine, &touched, error, "%s", merge) ||
        (touched && !trino_count(engine, &stamped, error,
                                 "SELECT count(*) FROM %s WHERE " STAMP_COLUMN " = %s", name, stamp)))
        return false;
    counts->deleted = keyed ? touched - stamped : before + stamped - staged->rows;
    counts->added = staged->rows - before + counts->deleted;
    counts->updated = stamped - counts->added;
    counts->unchanged = staged->rows - stamped;
    return true;
}

/* A row of the table may match only one of the changes, so those that are gone are made distinct. */
bool engine_apply(Engine *engine, const EngineTable *table, const char *changes, GError **error)
{
    g_autofree char *name = trino_table(engine, table->name), *source = trino_table(engine, changes);
    g_autoptr(Columns) stamped = columns_stamped(table->columns);
    g_autoptr(Columns) identity = strings_count(table->key) ? columns_new() : g_ptr_array_ref(stamped);
    FOR_EACH_STRING (part, table->key)
        columns_add(identity, part, columns_find(table->columns, part)->type);
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, stamped)
        sql_item(values, ", ", "s.%I", column->name);
    g_autofree char *stored_id = diff_row_id(identity, "t"), *gone_id = diff_row_id(identity, "s");
    return trino_run(engine, error,
                     "MERGE INTO %s AS t\nUSING"
                     " (SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY _croft_id) AS _croft_place"
                     "                 FROM (SELECT *, IF(" GONE_COLUMN ", %s) AS _croft_id FROM %s AS s))"
                     "  WHERE NOT " GONE_COLUMN " OR _croft_place = 1) AS s ON %s = s._croft_id"
                     " WHEN MATCHED THEN DELETE WHEN NOT MATCHED AND NOT s." GONE_COLUMN
                     " THEN INSERT VALUES (%s)",
                     name, gone_id, source, stored_id, values->str);
}
