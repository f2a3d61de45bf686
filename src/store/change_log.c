#include "store/change_log.h"

#include "store/side_table.h"

enum {
    LEAST_LIMIT = 10 * 1000
};

int64_t change_log_limit(const TableState *state)
{
    return MAX(state->rows / 2, LEAST_LIMIT);
}

bool change_log_admits(Transaction *tx, int64_t rows)
{
    tx->log_room -= rows;
    tx->logged &= tx->log_room >= 0;
    return tx->logged;
}

static char *log_part(const char *part)
{
    return part ? side_table_name(part, LOG_PART) : g_strdup(LOG_PART);
}

bool part_is_log(const char *part)
{
    return g_str_equal(part, LOG_PART) || g_str_has_suffix(part, ":" LOG_PART);
}

GStrv change_log_parts(const TableState *state)
{
    GStrv parts = strings_copy(NULL);
    FOR_EACH_STRING (name, state->log.parts) {
        g_autofree char *part = g_strndup(name, strcspn(name, ":"));
        if (!g_str_equal(name, LOG_PART))
            strings_add(&parts, part);
    }
    return parts;
}

char *change_log_table(Session *session, const TableState *state, const char *part)
{
    g_autofree char *name = log_part(part);
    return strings_contain(STRINGS(state->log.parts), name) ? side_table_sql(session, state->name, name)
                                                            : NULL;
}

static char *logged_table(const Transaction *tx, const char *part)
{
    return part ? side_table_sql(tx->session, tx->state->name, part) : g_strdup(tx->table);
}

/* A log that the state does not list is left from before a write by a croft that kept none. */
static char *prepare(Transaction *tx, const char *part, GError **error)
{
    char *log = change_log_table(tx->session, tx->state, part);
    if (log)
        return log;
    g_autofree char *name = log_part(part);
    g_autofree char *table = logged_table(tx, part);
    g_autofree char *made = side_table_sql(tx->session, tx->state->name, name);
    strings_add(&tx->state->log.parts, name);
    return db_run(tx->db, error,
                  "CREATE OR REPLACE TABLE %s AS SELECT *, 0::BIGINT AS " LOG_AT ", '' AS " LOG_EVENT
                  " FROM %s LIMIT 0",
                  made, table)
               ? g_steal_pointer(&made)
               : NULL;
}

bool change_log_add(Transaction *tx, LogEntry entry, const char *statement, int64_t *count, GError **error)
{
    g_autofree char *log = prepare(tx, entry.part, error);
    if (!log || !db_count(tx->db, count, error,
                          "WITH _logged AS (%s) INSERT INTO %s BY NAME"
                          " SELECT *, %D AS " LOG_AT ", %s AS " LOG_EVENT " FROM _logged",
                          statement, log, entry.at_us, entry.event))
        return false;
    tx->log_rows += *count;
    return true;
}

/* SQL for a column's value in its new type; NULL for a column that goes. */
static char *converted(const Column *from, const Columns *to, GHashTable *conversions)
{
    const Column *next = columns_find(to, from->name);
    const char *given = next && conversions ? g_hash_table_lookup(conversions, next->name) : NULL;
    g_autofree char *plain = sql_format("%I", from->name);
    return next ? sql_format("CAST(%s AS %s)", given ? given : plain, next->type) : NULL;
}

/* Ends logging if a value of `table` could not be had back from its new type. With `loses_columns`, that goes
 * for any value in a column that `to` lacks too. */
static bool require_reversible(Transaction *tx, const char *table, const Columns *from, const Columns *to,
                               GHashTable *conversions, bool loses_columns, GError **error)
{
    g_autoptr(GString) lost = g_string_new(NULL);
    FOR_EACH (const Column, column, from) {
        const Column *next = columns_find(to, column->name);
        g_autofree char *value = converted(column, to, conversions);
        if (!next && loses_columns)
            sql_item(lost, " OR ", "%I IS NOT NULL", column->name);
        else if (next && !g_str_equal(next->type, column->type))
            sql_item(lost, " OR ", "try(CAST(%s AS %s))::VARCHAR IS DISTINCT FROM %I::VARCHAR", value,
                     column->type, column->name);
    }
    int64_t found = 0;
    if (lost->len &&
        !db_count(tx->db, &found, error, "SELECT count(*) FROM (FROM %s WHERE %s LIMIT 1)", table, lost->str))
        return false;
    tx->logged &= found == 0;
    return true;
}

static bool rewrite(Transaction *tx, const char *log, const Columns *stored, const Columns *to,
                    GHashTable *conversions, GError **error)
{
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, stored) {
        g_autofree char *value = converted(column, to, conversions);
        g_autofree char *plain = sql_format("%I", column->name);
        sql_item(values, ", ", "%s AS %s", value ? value : plain, plain);
    }
    FOR_EACH (const Column, column, to)
        if (!columns_find(stored, column->name))
            sql_append(values, ", NULL::%s AS %I", column->type, column->name);
    return db_run(tx->db, error, "CREATE OR REPLACE TABLE %s AS SELECT %s FROM %s", log, values->str, log);
}

bool change_log_reshape(Transaction *tx, const char *part, const Columns *from, const Columns *to,
                        GHashTable *conversions, GError **error)
{
    g_autofree char *table = logged_table(tx, part);
    if (tx->logged && !require_reversible(tx, table, from, to, conversions, true, error))
        return false;
    g_autofree char *log = tx->logged ? change_log_table(tx->session, tx->state, part) : NULL;
    if (!log)
        return true;
    g_autofree char *select = sql_format("FROM %s", log);
    g_autoptr(Columns) stored = db_describe(tx->db, select, error);
    return stored && require_reversible(tx, log, stored, to, conversions, false, error) &&
           (!tx->logged || rewrite(tx, log, stored, to, conversions, error));
}

bool change_log_cut(Transaction *tx, int64_t at_us, GError **error)
{
    FOR_EACH_STRING (name, tx->state->log.parts) {
        g_autofree char *log = side_table_sql(tx->session, tx->state->name, name);
        if (!db_run(tx->db, error, "DELETE FROM %s WHERE " LOG_AT " < %D", log, at_us))
            return false;
    }
    return true;
}

bool change_log_drop(Transaction *tx, GError **error)
{
    g_auto(GStrv) parts = tx->state->log.parts;
    tx->state->log.parts = strings_copy(NULL);
    FOR_EACH_STRING (name, parts) {
        g_autofree char *log = side_table_sql(tx->session, tx->state->name, name);
        if (!db_run(tx->db, error, "DROP TABLE IF EXISTS %s", log))
            return false;
    }
    return true;
}

bool change_log_reaches(const TableState *state, int64_t version)
{
    const LogState *log = &state->log;
    return log->since > 0 && state->tamper == TAMPER_NONE && version >= MAX(log->since, log->reshaped) &&
           version <= state->version;
}

char *change_log_select(Session *session, const TableState *state, const Columns *columns,
                        const char *condition)
{
    g_autofree char *log = change_log_table(session, state, NULL);
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, columns) {
        g_autofree char *value = log ? sql_format("%I", column->name) : g_strdup("NULL");
        sql_append(values, "CAST(%s AS %s) AS %I, ", value, column->type, column->name);
    }
    return log ? sql_format("SELECT %s" STAMP_COLUMN " FROM %s WHERE %s", values->str, log, condition)
               : sql_format("SELECT %sNULL::TIMESTAMPTZ AS " STAMP_COLUMN " WHERE false", values->str);
}
