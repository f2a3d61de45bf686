#include "store/format.h"

#include "duck/statement.h"

#define PRODUCT "croft in C"

static bool refuse_foreign(const char *path, GError **error)
{
    fail(error, PROBLEM_DB_NEWER_FORMAT, "%s has a schema _croft that another tool wrote", path);
    problem_effect(*error, "The file was not touched.");
    return problem_hint(*error, "Point `database` in croft.json at another file.");
}

bool format_check(Db *db, const char *catalog, const char *path, bool *present, GError **error)
{
    int64_t schemas = 0;
    if (!db_count(
            db, &schemas, error,
            "SELECT count(*) FROM duckdb_schemas() WHERE database_name = %L AND lower(schema_name) = '_croft'",
            catalog))
        return false;
    *present = schemas > 0;
    if (!*present)
        return true;

    int64_t format = 0;
    if (!db_count(db, &format, error, "SELECT format::BIGINT FROM %I._croft.meta WHERE product = %L", catalog,
                  PRODUCT)) {
        if (problem_fields(*error)->exit != EXIT_INVALID)
            return false;
        g_clear_error(error);
    }
    if (format < 1)
        return refuse_foreign(path, error);
    if (format > STORE_FORMAT) {
        fail(error, PROBLEM_DB_NEWER_FORMAT,
             "%s is of format %" G_GINT64_FORMAT ", and this croft reads up to %d", path, format,
             STORE_FORMAT);
        return problem_effect(*error, "The file was not touched.");
    }
    return true;
}

bool format_create(Db *db, const char *catalog, bool present, GError **error)
{
    g_autofree char *writes =
        sql_format("CREATE TABLE %I._croft.writes (name VARCHAR, began_us BIGINT, record VARCHAR)", catalog);
    if (present)
        return db_has_table(db, catalog, "_croft", "writes") || db_run(db, error, "%s", writes);
    if (db_run(db, error,
               "BEGIN;"
               "CREATE SCHEMA %I._croft;"
               "CREATE TABLE %I._croft.meta AS SELECT %L AS product, %d AS format;"
               "CREATE TABLE %I._croft.tables (name VARCHAR, state VARCHAR);"
               "%s; COMMIT",
               catalog, catalog, PRODUCT, STORE_FORMAT, catalog, writes))
        return true;
    db_rollback(db);
    return false;
}

States *format_read_states(Db *db, const char *catalog, GError **error)
{
    g_autoptr(Rows) rows = db_query(db, error, "SELECT name, state FROM %I._croft.tables", catalog);
    if (!rows)
        return NULL;
    g_autoptr(States) states = states_new();
    while (rows_next(rows)) {
        g_autofree char *name = rows_text(rows, 0);
        g_autofree char *text = rows_text(rows, 1);
        g_autoptr(json_t) json = json_loads(text, JSON_ALLOW_NUL, NULL);
        if (!name || !json) {
            fail(error, PROBLEM_DB_UNREADABLE, "a row of _croft.tables (%s) was changed, and cannot be read",
                 name ? name : "without a name");
            return NULL;
        }
        g_autoptr(TableState) state = state_from_json(name, json);
        states_put(states, state);
    }
    return g_steal_pointer(&states);
}

bool format_write_state(Db *db, const char *catalog, const TableState *state, bool known, GError **error)
{
    g_autoptr(json_t) json = state_to_json(state);
    g_autofree char *text = json_print(json);
    int64_t updated = 0;
    if (known && !db_count(db, &updated, error, "UPDATE %I._croft.tables SET state = %L WHERE name = %L",
                           catalog, text, state->name))
        return false;
    return updated ||
           db_run(db, error, "INSERT INTO %I._croft.tables VALUES (%L, %L)", catalog, state->name, text);
}
