#include "store/session.h"

#include "duck/row_counter.h"
#include "duck/scan.h"

static bool see_extended_tables(Session *session, GError **error)
{
    g_auto(GStrv) tables = warehouse_extended(session->warehouse);
    FOR_EACH_STRING (table, tables) {
        g_autoptr(TableState) own = session_own_state(session, table);
        if (!session_extend(session, own, error))
            return false;
    }
    return true;
}

Session *session_open(Warehouse *warehouse, Access access, GError **error)
{
    const WarehouseSettings *settings = warehouse_settings(warehouse);
    if (!warehouse_enter(warehouse, access, error))
        return NULL;
    g_autoptr(Session) session = g_new0(Session, 1);
    session->warehouse = warehouse;
    session->catalog = settings->catalog;
    g_autoptr(GString) search_path = g_string_new(NULL);
    sql_append(search_path, "%s.main", settings->catalog);
    if (settings->base) {
        if (!warehouse_enter(settings->base, ACCESS_READ, error))
            return NULL;
        session->base = settings->base;
        sql_append(search_path, ",%s.main", warehouse_settings(session->base)->catalog);
    }

    session->db = db_connect(settings->duck, error);
    if (!session->db || !db_run(session->db, error, "SET search_path = %L", search_path->str))
        return NULL;
    row_counter_define(session->db);
    scan_define(session->db);
    return see_extended_tables(session, error) ? g_steal_pointer(&session) : NULL;
}

void session_close(Session *session)
{
    g_clear_pointer(&session->db, db_close);
    g_clear_pointer(&session->frozen, g_hash_table_unref);
    g_strfreev(session->extended);
    g_clear_pointer(&session->base, warehouse_leave);
    warehouse_leave(session->warehouse);
    g_free(session);
}

bool session_freeze(Session *session, GError **error)
{
    g_assert(!session->frozen);
    session->frozen = warehouse_begin_snapshot(session->warehouse, session->db, error);
    return session->frozen != NULL;
}

bool session_thaw(Session *session, GError **error)
{
    g_clear_pointer(&session->frozen, g_hash_table_unref);
    return db_run(session->db, error, "COMMIT");
}

static States *session_states(Session *session)
{
    g_autoptr(GError) none_while_attached = NULL;
    return session->frozen ? g_hash_table_ref(session->frozen)
                           : warehouse_states(session->warehouse, &none_while_attached);
}

static States *own_states(Warehouse *warehouse)
{
    g_autoptr(GError) none_while_attached = NULL;
    return warehouse_own_states(warehouse, &none_while_attached);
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
    return state_in(own_states(session->base), table);
}

TableState *session_own_state(Session *session, const char *table)
{
    return state_in(own_states(session->warehouse), table);
}

char *session_base_table(Session *session, const char *table)
{
    return sql_format("%I.main.%I", warehouse_settings(session->base)->catalog, table);
}

char *session_table(Session *session, const char *table)
{
    if (strings_contain(STRINGS(session->extended), table))
        return sql_format("temp.main.%I", table);
    g_autoptr(TableState) own = session_own_state(session, table);
    return session->base && !own->built ? session_base_table(session, table)
                                        : sql_format("%I.main.%I", session->catalog, table);
}

/* The columns by which a row takes the place of those beneath it. Without any, it only adds to them. */
static Strings identity_of(const TableState *own)
{
    static const char *const file[] = {FILE_COLUMN, NULL};
    if (strings_count(STRINGS(own->key)))
        return STRINGS(own->key);
    return columns_find(own->columns, FILE_COLUMN) ? file : NULL;
}

/* A temp view takes the table's name, and so stands in front of it for the user's SQL too. */
bool session_extend(Session *session, const TableState *own, GError **error)
{
    g_autoptr(TableState) beneath = session_base_state(session, own->name);
    g_autofree char *beneath_table = session_base_table(session, own->name);
    g_autofree char *own_table = sql_format("%I.main.%I", session->catalog, own->name);
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, own->columns) {
        g_autofree char *value =
            columns_find(beneath->columns, column->name) ? sql_format("%I", column->name) : g_strdup("NULL");
        sql_append(values, "TRY_CAST(%s AS %s) AS %I, ", value, column->type, column->name);
    }
    Strings identity = identity_of(own);
    g_autofree char *unreplaced =
        identity ? sql_format("ANTI JOIN %s USING (%N)", own_table, identity) : g_strdup("");
    strings_add(&session->extended, own->name);
    return db_run(session->db, error,
                  "CREATE OR REPLACE TEMP VIEW %I AS"
                  " FROM (SELECT %s" STAMP_COLUMN " FROM %s) %s UNION ALL FROM %s",
                  own->name, values->str, beneath_table, unreplaced, own_table);
}
