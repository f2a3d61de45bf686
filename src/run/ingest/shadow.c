#include "run/ingest/shadow.h"

#include "store/change_log.h"
#include "store/exact.h"
#include "store/side_table.h"
#include "store/side_write.h"

char *shadow_name(Transaction *tx)
{
    return side_table_sql(tx->session, tx->state->name, SHADOW_PART);
}

static char *conversion_of(const Relation *relation, const Column *column)
{
    const char *given =
        relation->conversions ? g_hash_table_lookup(relation->conversions, column->name) : NULL;
    return given ? g_strdup(given) : sql_format("%I::%s", column->name, column->type);
}

/* The loader has checked the table's values, and not for these. Text has many spellings of one value, so
 * of it only a number's size can be compared. */
static bool check_conversion(Transaction *tx, const char *shadow, const Column *from, const Column *to,
                             const char *conversion, GError **error)
{
    g_autofree char *changes =
        g_str_equal(from->type, "VARCHAR")
            ? sql_format("try(%s) IS NULL OR TRY_CAST(try(%s)::VARCHAR AS DOUBLE) <> TRY_CAST(%I AS DOUBLE)",
                         conversion, conversion, from->name)
            : sql_format("try((%s)::%s) IS DISTINCT FROM %I", conversion, from->type, from->name);
    g_autoptr(Rows) rows =
        db_query(tx->db, error, "SELECT %I::VARCHAR, _file FROM %s WHERE %I IS NOT NULL AND (%s) LIMIT 1",
                 from->name, shadow, from->name, changes);
    if (!rows || !rows_next(rows))
        return rows != NULL;
    g_autofree char *value = rows_text(rows, 0);
    g_autofree char *file = rows_text(rows, 1);
    fail(error, PROBLEM_TYPE_CONFLICT, "`%s` would become %s, which changes the value %.80s that %s gave",
         to->name, to->type, value, file);
    return problem_hint(
        *error,
        "That row waits behind a later file's. Pin a type that holds it in `columns`, or use --rebuild.");
}

static bool reshape(Transaction *tx, const char *shadow, const Relation *relation, GError **error)
{
    g_autofree char *select = sql_format("SELECT * EXCLUDE (" DROPPED_SQL ") FROM %s", shadow);
    g_autoptr(Columns) stored = db_describe(tx->db, select, error);
    if (!stored || columns_equal(stored, relation->columns))
        return stored != NULL;

    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, relation->columns) {
        const Column *old = columns_find(stored, column->name);
        g_autofree char *value = old ? conversion_of(relation, column) : g_strdup("NULL");
        if (old && !g_str_equal(old->type, column->type) &&
            !check_conversion(tx, shadow, old, column, value, error))
            return false;
        sql_item(values, ", ", "(%s)::%s AS %I", value, column->type, column->name);
    }
    return change_log_reshape(tx, SHADOW_PART, stored, relation->columns, relation->conversions, error) &&
           db_run(tx->db, error, "CREATE OR REPLACE TABLE %s AS SELECT %s, " DROPPED_SQL " FROM %s", shadow,
                  values->str, shadow);
}

bool shadow_shape(Transaction *tx, const Relation *relation, GError **error)
{
    g_autofree char *shadow = shadow_name(tx);
    g_autofree char *definition = columns_definition(relation->columns);
    return db_run(tx->db, error, "CREATE TABLE IF NOT EXISTS %s (%s, " DROPPED_SQL " BOOLEAN)", shadow,
                  definition) &&
           reshape(tx, shadow, relation, error);
}

bool shadow_replace(Transaction *tx, const Relation *relation, Strings in_file, const char *old,
                    const char *wanted, GError **error)
{
    g_autoptr(Columns) columns = columns_copy(relation->columns);
    columns_add(columns, DROPPED_COLUMN, "BOOLEAN");
    g_autofree char *surplus = multiset_surplus(columns, wanted, old, (Tolerance){0});
    g_autofree char *same = same_values(in_file, "_surplus", "_shadow");
    return db_run(tx->db, error, "CREATE TEMP TABLE _surplus AS %s", surplus) &&
           side_delete(tx, SHADOW_PART, error,
                       "AS _shadow WHERE EXISTS (FROM _surplus WHERE %s AND _surplus." STAMP_COLUMN " < 0)",
                       same) &&
           side_insert(tx, SHADOW_PART, NULL, error,
                       "SELECT * EXCLUDE (" STAMP_COLUMN ") FROM _surplus WHERE " STAMP_COLUMN " > 0") &&
           db_run(tx->db, error, "DROP TABLE _surplus");
}
