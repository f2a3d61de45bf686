#include "store/compare.h"

/* Both tables as relations with the same columns. */
typedef struct {
    Db *db;
    Columns *columns;
    char *trial, *live;
    Tolerance tolerance;
} Sides;

static void sides_clear(Sides *sides)
{
    g_ptr_array_unref(sides->columns);
    g_free(sides->trial);
    g_free(sides->live);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sides, sides_clear)

void comparison_clear(Comparison *comparison)
{
    g_free(comparison->added_rows);
    g_free(comparison->removed_rows);
    g_free(comparison->changed_rows);
}

/* A column whose type differs between the sides is compared as text. */
static Columns *all_columns(const Columns *trial, const Columns *live)
{
    Columns *columns = columns_new();
    FOR_EACH (const Column, column, trial) {
        const Column *other = columns_find(live, column->name);
        if (!g_str_equal(column->name, FILE_COLUMN))
            columns_add(columns, column->name,
                        other && !g_str_equal(other->type, column->type) ? "VARCHAR" : column->type);
    }
    FOR_EACH (const Column, column, live)
        if (!columns_find(trial, column->name) && !g_str_equal(column->name, FILE_COLUMN))
            columns_add(columns, column->name, column->type);
    return columns;
}

static char *side_sql(const char *table, const Columns *own, const Columns *all)
{
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, all) {
        g_autofree char *value =
            columns_find(own, column->name) ? sql_format("%I", column->name) : g_strdup("NULL");
        sql_item(values, ", ", "%s::%s AS %I", value, column->type, column->name);
    }
    return sql_format("(SELECT %s FROM %s)", values->len ? values->str : "true", table);
}

static char *same_sql(const Sides *sides, const Column *column)
{
    g_autofree char *new = sql_format("_new.%I", column->name);
    g_autofree char *old = sql_format("_old.%I", column->name);
    return exact_same(column, new, old, sides->tolerance);
}

static bool find_changed(const Sides *sides, Strings key, Comparison *comparison, GError **error)
{
    g_autofree char *matched = same_key(key, "_new", "_old");
    g_autofree char *pairs =
        sql_format("%s AS _new JOIN %s AS _old ON %s", sides->trial, sides->live, matched);
    g_autoptr(GString) all_same = g_string_new(NULL);
    g_autoptr(GString) counts = g_string_new(NULL);
    FOR_EACH (const Column, column, sides->columns) {
        g_autofree char *same = same_sql(sides, column);
        sql_item(all_same, " AND ", "%s", same);
        sql_append(counts, "bool_or(NOT (%s)), ", same);
    }
    g_autoptr(Rows) rows = db_query(sides->db, error, "SELECT %s count(*) FILTER (%s), count(*) FROM %s",
                                    counts->str, all_same->str, pairs);
    if (!rows || !rows_next(rows))
        return false;
    int width = (int)sides->columns->len;
    comparison->unchanged = rows_int(rows, width);
    comparison->changed = rows_int(rows, width + 1) - comparison->unchanged;

    g_autoptr(GString) shown = g_string_new(NULL);
    FOR_EACH_STRING (name, key)
        sql_item(shown, ", ", "_new.%I", name);
    for (int i = 0; i < width; i++) {
        const Column *column = sides->columns->pdata[i];
        const char *name = column->name;
        g_autofree char *same = same_sql(sides, column);
        if (rows_int(rows, i) > 0)
            sql_append(
                shown,
                ", CASE WHEN %s THEN _new.%I::VARCHAR"
                " ELSE coalesce(_old.%I::VARCHAR, 'NULL') || ' -> ' || coalesce(_new.%I::VARCHAR, 'NULL') END AS %I",
                same, name, name, name, name);
    }
    comparison->changed_rows =
        sql_format("SELECT %s FROM %s WHERE NOT (%s) ORDER BY 1", shown->str, pairs, all_same->str);
    return true;
}

static bool compare_by_key(const Sides *sides, Strings key, Comparison *comparison, GError **error)
{
    comparison->added_rows =
        sql_format("FROM %s ANTI JOIN %s USING (%N) ORDER BY %N", sides->trial, sides->live, key, key);
    comparison->removed_rows =
        sql_format("FROM %s ANTI JOIN %s USING (%N) ORDER BY %N", sides->live, sides->trial, key, key);
    return find_changed(sides, key, comparison, error);
}

static bool compare_as_multisets(const Sides *sides, int64_t trial_rows, Comparison *comparison,
                                 GError **error)
{
    g_autofree char *surplus = multiset_surplus(sides->columns, sides->trial, sides->live, sides->tolerance);
    int64_t added = 0;
    comparison->added_rows =
        g_strdup("SELECT * EXCLUDE (" STAMP_COLUMN ") FROM _surplus WHERE " STAMP_COLUMN " > 0");
    comparison->removed_rows =
        g_strdup("SELECT * EXCLUDE (" STAMP_COLUMN ") FROM _surplus WHERE " STAMP_COLUMN " < 0");
    if (!db_run(sides->db, error, "CREATE OR REPLACE TEMP TABLE _surplus AS %s", surplus) ||
        !db_count(sides->db, &added, error,
                  "SELECT sum(greatest(" STAMP_COLUMN ", 0))::BIGINT FROM _surplus"))
        return false;
    comparison->unchanged = trial_rows - added;
    return true;
}

bool tables_compare(Session *session, const TableState *trial, const TableState *live, bool partial,
                    Tolerance tolerance, Comparison *comparison, GError **error)
{
    g_autofree char *trial_table = sql_format("%I.main.%I", session->catalog, trial->name);
    g_autofree char *live_table = session_base_table(session, trial->name);
    g_autoptr(Columns) none = columns_new();
    const Columns *live_columns = live ? live->columns : none;
    g_auto(Sides) sides = {
        .db = session->db, .columns = all_columns(trial->columns, live_columns), .tolerance = tolerance};
    sides.trial = side_sql(trial_table, trial->columns, sides.columns);
    sides.live = side_sql(live_table, live_columns, sides.columns);

    Strings key = STRINGS(trial->key);
    if (!live || sides.columns->len == 0)
        comparison->added_rows = sql_format("FROM %s", sides.trial);
    else if (strings_count(key) && strings_equal(key, STRINGS(live->key))
                 ? !compare_by_key(&sides, key, comparison, error)
                 : !compare_as_multisets(&sides, trial->rows, comparison, error))
        return false;

    int64_t matched = comparison->changed + comparison->unchanged;
    comparison->added = trial->rows - matched;
    comparison->removed = live && !partial ? live->rows - matched : 0;
    if (!comparison->added)
        g_clear_pointer(&comparison->added_rows, g_free);
    if (!comparison->removed)
        g_clear_pointer(&comparison->removed_rows, g_free);
    if (!comparison->changed)
        g_clear_pointer(&comparison->changed_rows, g_free);
    return true;
}
