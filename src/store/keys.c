#include "store/keys.h"

#include "duck/statement.h"

enum {
    FEWEST_FOR_BITMAP = 20 * 1000,
    BITS_PER_ROW = 64,
    MOST_BITS = 1 << 28, /* each of DuckDB's threads keeps a bitmap */
};

static bool is_integer(const Column *column)
{
    return g_str_equal(column->type, "BIGINT") || g_str_equal(column->type, "INTEGER");
}

/* Most keys are integers that lie close together, and a bitmap counts those several times faster than a hash
 * table. Sets `count` to SQL for that, if it applies. */
static bool try_bitmap(Db *db, const char *table, int64_t rows, const Column *key, char **count,
                       GError **error)
{
    g_autoptr(Rows) bounds =
        db_query(db, error, "SELECT min(%I), max(%I) FROM %s", key->name, key->name, table);
    if (!bounds || !rows_next(bounds))
        return false;
    int64_t least = rows_int(bounds, 0);
    int64_t greatest = rows_int(bounds, 1);
    if ((uint64_t)greatest - (uint64_t)least < (uint64_t)MIN(rows * BITS_PER_ROW, MOST_BITS))
        *count = sql_format("bit_count(bitstring_agg(%I::BIGINT - '%D'::BIGINT, 0::BIGINT, %D::BIGINT))",
                            key->name, least, greatest - least);
    return true;
}

/* The distinct keys that have no NULL. */
static char *count_sql(Strings key)
{
    if (!key[1])
        return sql_format("count(DISTINCT %I)", key[0]);
    g_autoptr(GString) present = g_string_new(NULL);
    FOR_EACH_STRING (name, key)
        sql_item(present, " AND ", "%I IS NOT NULL", name);
    return sql_format("count(DISTINCT (%N)) FILTER (%s)", key, present->str);
}

bool keys_are_unique(Db *db, const char *table, int64_t rows, const Columns *columns, Strings key,
                     bool *unique, GError **error)
{
    *unique = true;
    if (rows == 0 || strings_count(key) == 0)
        return true;
    const Column *first = columns_find(columns, key[0]);
    g_autofree char *count = NULL;
    if (rows >= FEWEST_FOR_BITMAP && !key[1] && is_integer(first) &&
        !try_bitmap(db, table, rows, first, &count, error))
        return false;
    count = count ? count : count_sql(key);
    int64_t distinct = 0;
    if (!db_count(db, &distinct, error, "SELECT %s FROM %s", count, table))
        return false;
    *unique = distinct == rows;
    return true;
}
