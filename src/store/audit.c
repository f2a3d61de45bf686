#include "store/audit.h"

#include "duck/statement.h"

/* Half of the bits, so that the sum of two billion rows fits in a BIGINT. */
enum {
    DIGEST_SHIFT = 32
};

/* _file is left out because a write may update it in place. */
static char *row_hash(const Columns *columns, const char *qualifier)
{
    GString *sql = g_string_new("hash(");
    FOR_EACH (const Column, column, columns)
        if (!g_str_equal(column->name, FILE_COLUMN))
            sql_append(sql, "%s%I, ", qualifier, column->name);
    sql_append(sql, "%s" STAMP_COLUMN ")", qualifier);
    return g_string_free(sql, FALSE);
}

char *digest_term(const Columns *columns, const char *qualifier)
{
    g_autofree char *hash = row_hash(columns, qualifier);
    return sql_format("(%s >> %d)::BIGINT", hash, DIGEST_SHIFT);
}

bool digest_table(Db *db, const char *table, TableState *state, GError **error)
{
    g_autofree char *term = digest_term(state->columns, "");
    g_autoptr(Rows) rows = db_query(db, error, "SELECT count(*), sum(%s)::BIGINT FROM %s", term, table);
    if (!rows || !rows_next(rows))
        return false;
    state->rows = rows_int(rows, 0);
    state->digest = rows_int(rows, 1);
    string_set(&state->engine, db_engine_version(db));
    return true;
}

bool digest_small_table(Db *db, const char *table, TableState *state, Strings key, bool *unique,
                        GError **error)
{
    g_autofree char *hash = row_hash(state->columns, "");
    g_autoptr(GString) of_key = g_string_new(NULL);
    if (strings_count(key))
        sql_append(of_key, ", hash(%N), %N", key, key);
    g_autoptr(Rows) rows = db_query(db, error, "SELECT %s%s FROM %s", hash, of_key->str, table);
    if (!rows)
        return false;

    int width = rows_width(rows);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    *unique = true;
    state->rows = state->digest = 0;
    while (rows_next(rows)) {
        state->rows++;
        state->digest += (int64_t)(rows_hash(rows, 0) >> DIGEST_SHIFT);
        if (width > 1)
            *unique &= g_hash_table_add(seen, GSIZE_TO_POINTER(rows_hash(rows, 1)));
        for (int part = 2; part < width; part++)
            *unique &= !rows_is_null(rows, part);
    }
    string_set(&state->engine, db_engine_version(db));
    return true;
}

/* Table name to Columns. */
static GHashTable *read_catalog(Db *db, const char *catalog, GError **error)
{
    g_autoptr(Rows) rows =
        db_query(db, error,
                 "SELECT lower(table_name), column_name, data_type FROM duckdb_columns()"
                 " WHERE database_name = %L AND schema_name = 'main' ORDER BY column_index",
                 catalog);
    if (!rows)
        return NULL;
    GHashTable *tables =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    while (rows_next(rows)) {
        g_autofree char *table = rows_text(rows, 0);
        g_autofree char *name = rows_text(rows, 1);
        g_autofree char *type = rows_text(rows, 2);
        if (!g_hash_table_contains(tables, table))
            g_hash_table_insert(tables, g_strdup(table), columns_new());
        columns_add(g_hash_table_lookup(tables, table), name, type);
    }
    return tables;
}

static bool audit_table(Db *db, const char *catalog, TableState *state, const Columns *found, GError **error)
{
    g_autofree char *table = sql_format("%I.main.%I", catalog, state->name);
    g_autoptr(Columns) expected = columns_stamped(state->columns);
    if (!found) {
        state->tamper = TAMPER_DROPPED;
        state->rows = 0;
        return true;
    }
    if (!columns_equal(found, expected)) {
        state->tamper = TAMPER_COLUMNS;
        return db_count(db, &state->rows, error, "SELECT count(*) FROM %s", table);
    }

    int64_t rows = state->rows;
    int64_t digest = state->digest;
    bool comparable = g_strcmp0(state->engine, db_engine_version(db)) == 0;
    if (!digest_table(db, table, state, error))
        return false;
    if (state->rows != rows || (comparable && state->digest != digest))
        state->tamper = TAMPER_ROWS;
    return true;
}

/* Views are left uncounted: they hold no rows, and may run anything. */
static bool count_foreign(Db *db, const char *catalog, States *states, GError **error)
{
    g_autoptr(Rows) rows = db_query(db, error,
                                    "SELECT lower(table_name), table_name FROM duckdb_tables()"
                                    " WHERE database_name = %L AND schema_name = 'main'",
                                    catalog);
    while (rows && rows_next(rows)) {
        g_autofree char *name = rows_text(rows, 0);
        g_autofree char *spelt = rows_text(rows, 1);
        TableState *state = g_hash_table_lookup(states, name);
        if (state->tamper == TAMPER_FOREIGN &&
            !db_count(db, &state->rows, error, "SELECT count(*) FROM %I.main.%I", catalog, spelt))
            return false;
    }
    return rows != NULL;
}

bool audit_tables(Db *db, const char *catalog, States *states, GError **error)
{
    g_autoptr(GHashTable) tables = read_catalog(db, catalog, error);
    if (!tables)
        return false;

    g_auto(GStrv) known = sorted_keys(states);
    FOR_EACH_STRING (name, known) {
        TableState *state = g_hash_table_lookup(states, name);
        if (state->built && !state->remote &&
            !audit_table(db, catalog, state, g_hash_table_lookup(tables, name), error))
            return false;
    }

    bool any_foreign = false;
    g_auto(GStrv) present = sorted_keys(tables);
    FOR_EACH_STRING (name, present) {
        const TableState *gone = g_hash_table_lookup(states, name);
        if (gone && gone->built && !gone->remote)
            continue;
        g_autoptr(TableState) state = gone ? state_copy(gone) : state_new(name);
        state->tamper = TAMPER_FOREIGN;
        states_put(states, state);
        any_foreign = true;
    }
    return !any_foreign || count_foreign(db, catalog, states, error);
}

const char *tamper_verb(Tamper tamper)
{
    static const char *const deeds[] = {[TAMPER_ROWS] = "changed rows of",
                                        [TAMPER_COLUMNS] = "altered",
                                        [TAMPER_DROPPED] = "dropped",
                                        [TAMPER_FOREIGN] = "made"};
    return deeds[tamper];
}
