#include "store/shape.h"

#include "store/audit.h"

bool shapes_match(const Columns *a, const Columns *b)
{
    FOR_EACH (const Column, column, a) {
        const Column *other = columns_find(b, column->name);
        if (!other || !g_str_equal(other->name, column->name) || !g_str_equal(other->type, column->type))
            return false;
    }
    return a->len == b->len;
}

bool shape_create(Transaction *tx, const Columns *columns, GError **error)
{
    TableState *state = tx->state;
    /* Spelling the types out leaves behind any collation that the source has. */
    g_autofree char *definition = columns_definition(columns);
    if (!db_run(tx->db, error, "CREATE OR REPLACE TABLE %s (%s%s" STAMP_COLUMN " TIMESTAMPTZ)", tx->table,
                definition, columns->len ? ", " : ""))
        return false;
    g_autoptr(Columns) old = state->columns;
    state->columns = columns_copy(columns);
    state->built = true;
    state->remote = false;
    state->tamper = TAMPER_NONE;
    json_object_clear(state->comments);
    state->rows = 0;
    state->digest = 0;
    string_set(&state->engine, db_engine_version(tx->db));
    return true;
}

/* The table is written again rather than altered, so that _loaded_at stays its last column. */
bool shape_evolve(Transaction *tx, const Columns *columns, GHashTable *conversions, GError **error)
{
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, columns) {
        const Column *stored = columns_find(tx->state->columns, column->name);
        g_autofree char *plain = stored ? sql_format("%I", stored->name) : g_strdup("NULL");
        const char *converted = conversions ? g_hash_table_lookup(conversions, column->name) : NULL;
        sql_append(values, "CAST(%s AS %s), ", converted ? converted : plain, column->type);
    }
    return db_run(tx->db, error, "CREATE TEMP TABLE _reshaped AS SELECT %s" STAMP_COLUMN " FROM %s",
                  values->str, tx->table) &&
           shape_create(tx, columns, error) &&
           db_run(tx->db, error, "INSERT INTO %s FROM _reshaped; DROP TABLE _reshaped", tx->table) &&
           digest_table(tx->db, tx->table, tx->state, error);
}
