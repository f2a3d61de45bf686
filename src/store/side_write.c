#include "store/side_write.h"

#include "store/change_log.h"
#include "store/exact.h"
#include "store/side_table.h"

static bool run(Transaction *tx, LogEntry entry, GString *statement, int64_t *count, GError **error)
{
    if (!tx->logged)
        return db_count(tx->db, count, error, "%s", statement->str);
    return change_log_add(tx, entry, g_string_append(statement, " RETURNING *")->str, count, error);
}

bool side_insert(Transaction *tx, const char *part, int64_t *count, GError **error, const char *format, ...)
{
    g_autofree char *table = side_table_sql(tx->session, tx->state->name, part);
    g_autoptr(GString) statement = g_string_new(NULL);
    sql_append(statement, "INSERT INTO %s BY NAME ", table);
    va_list args;
    va_start(args, format);
    sql_append_va(statement, format, args);
    va_end(args);
    int64_t added = 0;
    return run(tx, (LogEntry){part, EVENT_ADDED, tx->began_us}, statement, count ? count : &added, error);
}

bool side_delete(Transaction *tx, const char *part, GError **error, const char *format, ...)
{
    g_autofree char *table = side_table_sql(tx->session, tx->state->name, part);
    g_autoptr(GString) statement = g_string_new(NULL);
    sql_append(statement, "DELETE FROM %s ", table);
    va_list args;
    va_start(args, format);
    sql_append_va(statement, format, args);
    va_end(args);
    int64_t removed = 0;
    if (!run(tx, (LogEntry){part, EVENT_REMOVED, tx->began_us}, statement, &removed, error))
        return false;
    change_log_admits(tx, removed);
    return true;
}

bool side_clear(Transaction *tx, const char *part, GError **error)
{
    g_autofree char *table = side_table_sql(tx->session, tx->state->name, part);
    int64_t rows = 0;
    if (!side_table_exists(tx->session, tx->state->name, part))
        return true;
    if (tx->logged && !db_count(tx->db, &rows, error, "SELECT count(*) FROM %s", table))
        return false;
    return change_log_admits(tx, rows) ? rows == 0 || side_delete(tx, part, error, "")
                                       : db_run(tx->db, error, "DROP TABLE %s", table);
}

/* SELECTs of what a side table has lost and gained, net. */
typedef struct {
    char *table, *lost, *gained;
    GStrv columns;
} SideChange;

static void side_change_clear(SideChange *change)
{
    g_free(change->table);
    g_free(change->lost);
    g_free(change->gained);
    g_strfreev(change->columns);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SideChange, side_change_clear)

static bool find_change(Session *session, const TableState *state, const char *part, int64_t at_us,
                        SideChange *change, GError **error)
{
    change->table = side_table_sql(session, state->name, part);
    g_autofree char *log = change_log_table(session, state, part);
    g_autofree char *select = sql_format("FROM %s", change->table);
    g_autoptr(Columns) columns = log ? db_describe(session->db, select, error) : NULL;
    if (!columns)
        return !log;
    change->columns = columns_names(columns);
    g_autofree char *events = sql_format("SELECT %N FROM %s WHERE " LOG_AT " >= %D AND " LOG_EVENT " =",
                                         change->columns, log, at_us);
    change->lost = sql_format("%s " EVENT_REMOVED " EXCEPT ALL %s " EVENT_ADDED, events, events);
    change->gained = sql_format("%s " EVENT_ADDED " EXCEPT ALL %s " EVENT_REMOVED, events, events);
    return true;
}

char *side_select_before(Session *session, const TableState *state, const char *part, int64_t at_us,
                         GError **error)
{
    g_auto(SideChange) change = {0};
    if (!find_change(session, state, part, at_us, &change, error))
        return NULL;
    return change.lost ? sql_format("(FROM %s EXCEPT ALL (%s)) UNION ALL (%s)", change.table, change.gained,
                                    change.lost)
                       : sql_format("FROM %s", change.table);
}

bool sides_rewind(Transaction *tx, int64_t at_us, GError **error)
{
    g_auto(GStrv) parts = change_log_parts(tx->stored);
    FOR_EACH_STRING (part, parts) {
        g_auto(SideChange) change = {0};
        if (!find_change(tx->session, tx->state, part, at_us, &change, error))
            return false;
        g_autofree char *same = same_values(STRINGS(change.columns), "_gained", "_row");
        if (!db_run(tx->db, error, "CREATE TEMP TABLE _lost AS %s; CREATE TEMP TABLE _gained AS %s",
                    change.lost, change.gained) ||
            !side_delete(tx, part, error, "AS _row WHERE EXISTS (FROM _gained WHERE %s)", same) ||
            !side_insert(tx, part, NULL, error, "FROM _lost") ||
            !db_run(tx->db, error, "DROP TABLE _lost; DROP TABLE _gained"))
            return false;
    }
    return true;
}
