#include "store/rename.h"

#include "store/history.h"
#include "store/side_table.h"
#include "store/writes.h"

static bool rename_tables(Session *session, const char *old_name, const char *new_name, GError **error)
{
    g_auto(GStrv) parts = side_table_parts(session, old_name, error);
    FOR_EACH_STRING (part, parts) {
        g_autofree char *side_table = side_table_sql(session, old_name, part);
        g_autofree char *renamed = side_table_name(new_name, part);
        if (!db_run(session->db, error, "ALTER TABLE %s RENAME TO %I", side_table, renamed))
            return false;
    }
    return parts && writes_rename(session, old_name, new_name, error) &&
           db_run(session->db, error, "ALTER TABLE IF EXISTS %I.main.%I RENAME TO %I", session->catalog,
                  old_name, new_name);
}

static bool follow_in_readers(Session *session, States *states, const char *old_name, const char *new_name,
                              GError **error)
{
    g_auto(GStrv) names = sorted_keys(states);
    FOR_EACH_STRING (name, names) {
        g_autoptr(TableState) reader = state_copy(g_hash_table_lookup(states, name));
        if (!state_rename_input(reader, old_name, new_name))
            continue;
        if (json_object_size(reader->positions) &&
            !writes_rename_input(session, reader, old_name, new_name, error))
            return false;
        states_put(states, reader);
    }
    return true;
}

/* Changes `states`. */
static bool move(Session *session, States *states, const char *old_name, const char *new_name, GError **error)
{
    const TableState *state = g_hash_table_lookup(states, old_name);
    g_autoptr(TableState) earlier = session_own_state(session, new_name);
    g_autoptr(TableState) left = state_unbuilt(state);
    g_autoptr(TableState) moved = state_copy(state);
    string_set(&moved->name, new_name);
    moved->version = MAX(moved->version, earlier->version);
    moved->stamp_us = MAX(moved->stamp_us, earlier->stamp_us);
    /* Whoever read another table under this name must not take the log for that one's. */
    moved->log.reshaped = MAX(moved->log.reshaped, earlier->version);
    states_put(states, moved);
    states_put(states, left);
    return rename_tables(session, old_name, new_name, error) &&
           follow_in_readers(session, states, old_name, new_name, error);
}

bool table_rename(Session *session, States *states, const char *old_name, const char *new_name,
                  GError **error)
{
    g_autoptr(States) next = states_copy(states);
    g_autofree char *old_history = history_name(old_name);
    g_autofree char *new_history = history_name(new_name);
    g_autoptr(Transaction) tx = transaction_begin(session, old_name, error);
    if (!tx || !move(session, next, old_name, new_name, error) ||
        (state_is_history(states_built(states, old_history)) &&
         !move(session, next, old_history, new_history, error)))
        return false;

    g_auto(GStrv) names = sorted_keys(next);
    FOR_EACH_STRING (name, names) {
        const TableState *state = g_hash_table_lookup(next, name);
        if (g_str_equal(name, old_name))
            transaction_set_state(tx, state_ref(state));
        else if (state != g_hash_table_lookup(states, name))
            g_ptr_array_add(tx->other_states, state_ref(state));
    }
    return transaction_commit(tx, error);
}
