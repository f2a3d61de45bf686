#include "run/engine/record.h"

#include "store/revert.h"

/* A first build needs no note: the asset is stale until it has a state. */
bool engine_record_intent(Step *step, GError **error)
{
    if (!step->state->built || step->state->unfinished)
        return true;
    g_autoptr(Session) session = session_open(step->target->warehouse, ACCESS_WRITE, error);
    g_autoptr(Transaction) tx = session ? transaction_begin(session, step->asset->name, error) : NULL;
    if (tx)
        tx->state->unfinished = true;
    return tx && transaction_commit(tx, error);
}

Columns *columns_as_described(Db *db, const Columns *columns, GError **error)
{
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, columns)
        sql_item(values, ", ", "NULL::%s AS %I", column->type, column->name);
    g_autofree char *select = sql_format("SELECT %s", values->str);
    return db_describe(db, select, error);
}

bool engine_commit(Step *step, Transaction *tx, const EngineOutcome *outcome, GError **error)
{
    TableState *state = tx->state;
    json_t *source = placement_to_json(&outcome->placement);
    json_decref(state->source);
    state->source = source;
    state->unfinished = false;
    g_free(state->checks);
    state->checks = checks_fingerprint(outcome->table.key, step->asset->checks);
    return step_commit(step, tx, outcome->inputs, error);
}

static bool make_remote(Transaction *tx, const EngineOutcome *outcome, GError **error)
{
    g_autoptr(Columns) columns = columns_as_described(tx->db, outcome->table.columns, error);
    if (!columns || (state_has_table(tx->state) && !revert_to_nothing(tx, error)))
        return false;
    TableState *state = tx->state;
    g_ptr_array_unref(state->columns);
    state->columns = g_steal_pointer(&columns);
    strings_replace(&state->key, strings_copy(outcome->table.key));
    state->built = state->remote = true;
    state->tamper = TAMPER_NONE;
    state->rows = outcome->placement.rows;
    state->stamp_us = MAX(state->stamp_us, outcome->placement.changed_us);
    tx->logged = false;
    return true;
}

bool engine_record(Step *step, const EngineOutcome *outcome, bool keeps_copy, GError **error)
{
    g_autoptr(Session) session = session_open(step->target->warehouse, ACCESS_WRITE, error);
    g_autoptr(Transaction) tx = session ? step_begin(step, session, error) : NULL;
    if (!tx)
        return false;
    bool has_copy =
        keeps_copy && !step->restart && state_has_table(tx->state) && tx->state->tamper == TAMPER_NONE;
    if (!has_copy && !make_remote(tx, outcome, error))
        return false;
    if (outcome->placement.changed_us != placement_of(tx->stored).changed_us)
        tx->state->version++;
    return engine_commit(step, tx, outcome, error);
}
