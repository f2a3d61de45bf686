#include "run/sql/step.h"

#include "project/sql_asset.h"
#include "run/sql/changes.h"

/* Returns the transaction, ready to commit. Without `partial` it writes the whole SELECT. */
static Transaction *write_select(Step *step, Session *session, const BoundSelect *select,
                                 const PartialSelect *partial, GError **error)
{
    TableWrite write = {
        .source = partial ? partial->source : select->source,
        .columns = select->columns,
        .scope = partial ? partial->scope : SCOPE_ALL,
        .confined = partial != NULL,
        .scope_by_key = partial && partial->scope_by_key,
        .stands_for_all = partial != NULL,
        .float_tolerance = step->asset->sql->aggregates,
        .more_to_come = step->coverage.partial,
    };
    g_autoptr(Transaction) tx = step_begin(step, session, error);
    step->result.computed = partial ? "changes" : "whole";
    return tx && step_write(step, tx, write, error) ? g_steal_pointer(&tx) : NULL;
}

/* A part can fail where the whole does not, on a group that lacks its other rows. And what is wrong with the
 * whole is best told of the whole. */
static Transaction *write_least(Step *step, Session *session, const BoundSelect *select, GError **error)
{
    g_autoptr(PartialSelect) partial = partial_select_new(step, session, select, error);
    Transaction *tx = partial ? write_select(step, session, select, partial, error) : NULL;
    if (tx || problem_is(*error, PROBLEM_INTERRUPTED))
        return tx;
    if (*error)
        step_log(step, "computed whole: the changed part failed: %s", (*error)->message);
    g_clear_error(error);
    tx = write_select(step, session, select, NULL, error);
    if (!tx)
        sql_asset_locate(step->asset, session->db, *error);
    return tx;
}

static void note_input_stamps(const Step *step, Transaction *tx)
{
    json_object_clear(tx->state->input_stamps);
    FOR_EACH_STRING (name, step->asset->inputs) {
        g_autoptr(TableState) input = session_state(tx->session, name);
        if (input->tamper == TAMPER_NONE)
            json_object_set_new(tx->state->input_stamps, name, json_integer(input->stamp_us));
    }
}

/* By it `validate` tells which columns a later edit changes. */
static void note_source(const Step *step)
{
    const Asset *asset = step->asset;
    g_autoptr(json_t) note =
        json_pack("{s:s, s:s}", "fingerprint", asset->fingerprint, "source", asset->sql->source);
    ledger_put(step->project->ledger, NOTE_BUILT_SQL, asset->name, note);
}

bool sql_step_run(Step *step, GError **error)
{
    g_autoptr(Session) session =
        step_ask_to_displace(step, error) ? session_open(step->target->warehouse, ACCESS_WRITE, error) : NULL;
    if (!session)
        return false;
    /* No input changes meanwhile: this run is done with them, and any other waits for the warehouse. */
    g_autoptr(json_t) inputs = step_read_inputs(step, session);
    g_autoptr(BoundSelect) select = sql_asset_bind(step->asset, session->db, error);
    g_autoptr(Transaction) tx = select ? write_least(step, session, select, error) : NULL;
    if (!tx)
        return false;
    note_input_stamps(step, tx);
    step->result.metrics.rows_in = tx->state->rows;
    bool edited = g_strcmp0(step->state->fingerprint, step->asset->fingerprint) != 0;
    if (!step_commit(step, tx, inputs, error))
        return false;
    if (edited && step->target->durable)
        note_source(step);
    return true;
}
