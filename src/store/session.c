#include "store/session.h"

#include "base/fault.h"
#include "duck/row_counter.h"
#include "duck/scan.h"

static bool see_extensions(Session *session, GError **error)
{
    Warehouse *warehouse = session->warehouse;
    g_mutex_lock(&warehouse->mutex);
    g_auto(GStrv) tables = strings_copy(STRINGS(warehouse->extensions));
    g_mutex_unlock(&warehouse->mutex);
    FOR_EACH_STRING (table, tables) {
        g_autoptr(TableState) own = session_own_state(session, table);
        if (!session_extend(session, own, error))
            return false;
    }
    return true;
}

Session *session_open(Warehouse *warehouse, Access access, GError **error)
{
    Warehouse *base = warehouse->base;
    if (!warehouse_enter(warehouse, access, error))
        return NULL;
    g_autoptr(Session) session = g_new0(Session, 1);
    session->warehouse = warehouse;
    session->catalog = warehouse->attachment.catalog;
    if (base && !(session->entered_base = warehouse_enter(base, ACCESS_READ, error)))
        return NULL;
    session->db = db_connect(warehouse->attachment.duck, error);
    if (!session->db || !db_run(session->db, error, "SET search_path = '%s.main%s'", session->catalog,
                                base ? ",warehouse.main" : ""))
        return NULL;
    row_counter_define(session->db);
    scan_define(session->db);
    return see_extensions(session, error) ? g_steal_pointer(&session) : NULL;
}

void session_close(Session *session)
{
    g_clear_pointer(&session->db, db_close);
    g_clear_pointer(&session->frozen, g_hash_table_unref);
    g_strfreev(session->extended);
    if (session->entered_base)
        warehouse_leave(session->warehouse->base);
    warehouse_leave(session->warehouse);
    g_free(session);
}

static States *session_states(Session *session)
{
    g_autoptr(GError) none_while_attached = NULL;
    return session->frozen ? g_hash_table_ref(session->frozen)
                           : warehouse_states(session->warehouse, &none_while_attached);
}

bool session_freeze(Session *session, GError **error)
{
    g_assert(!session->frozen);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->warehouse->commit_mutex);
    session->frozen = session_states(session);
    /* DuckDB takes its snapshot of a database at the first use of it, and looking for a name is one. */
    return db_run(session->db, error, "BEGIN; SELECT count(*) FROM duckdb_schemas() WHERE database_name = %L",
                  session->catalog);
}

bool session_thaw(Session *session, GError **error)
{
    g_clear_pointer(&session->frozen, g_hash_table_unref);
    return db_run(session->db, error, "COMMIT");
}

/* A commit may set off a checkpoint. If only that fails, DuckDB reports an error all the same, and refuses
 * all further work on the database until it is attached again. */
static bool only_checkpoint_failed(const Problem *problem)
{
    return strstr(problem->message, "COMMIT succeeded") != NULL;
}

bool session_commit(Session *session, const GPtrArray *changed, GError **error)
{
    Warehouse *warehouse = session->warehouse;
    g_autoptr(States) known = warehouse_recall(warehouse);
    FOR_EACH (const TableState, state, changed)
        if (!format_write_state(session->db, session->catalog, state,
                                g_hash_table_contains(known, state->name), error))
            return false;
    if (!fault_point("commit", error))
        return false;

    g_autoptr(GMutexLocker) committing = g_mutex_locker_new(&warehouse->commit_mutex);
    bool committed = db_run(session->db, error, "COMMIT") && fault_point("committed", error);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warehouse->mutex);
    if (!committed) {
        warehouse->attachment.doubted = true;
        if (!only_checkpoint_failed(*error))
            return false;
        attachment_warn_of_checkpoint(&warehouse->attachment, error);
    }
    warehouse->attachment.commits++;
    g_autoptr(States) before = warehouse->attachment.mirror.states;
    warehouse->attachment.mirror.states = states_copy(before);
    FOR_EACH (const TableState, state, changed)
        states_put(warehouse->attachment.mirror.states, state);
    return true;
}

static TableState *state_in(States *taken, const char *table)
{
    g_autoptr(States) states = taken;
    const TableState *state = g_hash_table_lookup(states, table);
    return state ? state_ref(state) : state_new(table);
}

TableState *session_state(Session *session, const char *table)
{
    g_autoptr(TableState) state = state_in(session_states(session), table);
    if (!strings_contain(STRINGS(session->extended), table))
        return g_steal_pointer(&state);
    g_autoptr(TableState) beneath = session_base_state(session, table);
    TableState *whole = state_copy(state);
    whole->rows += beneath->rows;
    return whole;
}

TableState *session_base_state(Session *session, const char *table)
{
    return state_in(warehouse_recall(session->warehouse->base), table);
}

TableState *session_own_state(Session *session, const char *table)
{
    return state_in(warehouse_recall(session->warehouse), table);
}

char *session_base_table(Session *session, const char *table)
{
    return sql_format("%I.main.%I", session->warehouse->base->attachment.catalog, table);
}

char *session_table(Session *session, const char *table)
{
    if (strings_contain(STRINGS(session->extended), table))
        return sql_format("temp.main.%I", table);
    g_autoptr(TableState) own = session_own_state(session, table);
    return session->warehouse->base && !own->built ? session_base_table(session, table)
                                                   : sql_format("%I.main.%I", session->catalog, table);
}
