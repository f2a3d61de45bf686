#include "store/tables.h"

#include "store/side_table.h"
#include "store/transaction.h"

bool table_drop(Session *session, const char *table, GError **error)
{
    g_autoptr(Transaction) tx = transaction_begin(session, table, error);
    if (!tx || !transaction_restart(tx, error) ||
        !db_run(tx->db, error, "DROP TABLE IF EXISTS %s", tx->table))
        return false;
    transaction_set_state(tx, state_unbuilt(tx->state));
    return transaction_commit(tx, error);
}

static bool rename_tables(Transaction *tx, const char *new_name, GError **error)
{
    const char *old_name = tx->state->name;
    g_auto(GStrv) parts = side_table_parts(tx->session, old_name, error);
    FOR_EACH_STRING (part, parts) {
        g_autofree char *side_table = side_table_sql(tx->session, old_name, part);
        g_autofree char *renamed = side_table_name(new_name, part);
        if (!db_run(tx->db, error, "ALTER TABLE %s RENAME TO %I", side_table, renamed))
            return false;
    }
    return parts && db_run(tx->db, error, "ALTER TABLE IF EXISTS %s RENAME TO %I", tx->table, new_name);
}

bool table_rename(Session *session, States *states, const char *old_name, const char *new_name,
                  GError **error)
{
    g_autoptr(Transaction) tx = transaction_begin(session, old_name, error);
    if (!tx || !rename_tables(tx, new_name, error))
        return false;

    g_autoptr(TableState) earlier = session_own_state(session, new_name);
    TableState *moved = state_copy(tx->state);
    string_set(&moved->name, new_name);
    moved->version = MAX(moved->version, earlier->version);
    moved->stamp_us = MAX(moved->stamp_us, earlier->stamp_us);
    g_ptr_array_add(tx->other_states, moved);
    transaction_set_state(tx, state_unbuilt(tx->state));

    g_auto(GStrv) names = sorted_keys(states);
    FOR_EACH_STRING (name, names) {
        g_autoptr(TableState) reader = state_copy(g_hash_table_lookup(states, name));
        if (state_rename_input(reader, old_name, new_name))
            g_ptr_array_add(tx->other_states, g_steal_pointer(&reader));
    }
    return transaction_commit(tx, error);
}
