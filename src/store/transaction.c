#include "store/transaction.h"

#include "store/side_table.h"

static Transaction *transaction_new(Session *session, const char *table, bool open)
{
    TableState *stored = session_own_state(session, table);
    Transaction *tx = g_new(Transaction, 1);
    *tx = (Transaction){
        .session = session,
        .db = session->db,
        .table = sql_format("%I.main.%I", session->catalog, table),
        .state = state_copy(stored),
        .stored = stored,
        .warnings = problems_new(),
        .advisory = g_ptr_array_new(),
        .other_states = g_ptr_array_new_with_free_func((GDestroyNotify)state_unref),
        .open = open,
    };
    return tx;
}

Transaction *transaction_begin(Session *session, const char *table, GError **error)
{
    return db_run(session->db, error, "BEGIN") ? transaction_new(session, table, true) : NULL;
}

Transaction *transaction_join(Transaction *outer, const char *table)
{
    Transaction *tx = transaction_new(outer->session, table, false);
    g_ptr_array_unref(tx->other_states);
    tx->other_states = g_ptr_array_ref(outer->other_states);
    tx->joined = true;
    return tx;
}

void transaction_set_state(Transaction *tx, TableState *state)
{
    state_unref(tx->state);
    tx->state = state;
}

bool transaction_restart(Transaction *tx, GError **error)
{
    g_auto(GStrv) parts = side_table_parts(tx->session, tx->state->name, error);
    FOR_EACH_STRING (part, parts) {
        g_autofree char *side_table = side_table_sql(tx->session, tx->state->name, part);
        if (!db_run(tx->db, error, "DROP TABLE %s", side_table))
            return false;
    }
    transaction_set_state(tx, state_restarted(tx->state));
    tx->logged = false;
    return parts != NULL;
}

bool transaction_commit(Transaction *tx, GError **error)
{
    g_ptr_array_add(tx->other_states, state_ref(tx->state));
    tx->open = !tx->joined && !warehouse_commit(tx->session->warehouse, tx->db, tx->other_states, error);
    return !tx->open;
}

void transaction_free(Transaction *tx)
{
    if (tx->open)
        db_rollback(tx->db);
    g_ptr_array_unref(tx->warnings);
    g_ptr_array_unref(tx->advisory);
    g_ptr_array_unref(tx->other_states);
    state_unref(tx->state);
    state_unref(tx->stored);
    g_free(tx->whole);
    g_free(tx->table);
    g_free(tx);
}
