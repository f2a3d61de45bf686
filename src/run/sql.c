/* An SQL asset's step: its SELECT is the source of one write that replaces the table. */
#include "project/sql_asset.h"
#include "run/step.h"

bool step_run_sql(Step *step, GError **error)
{
    g_autoptr(Session) session = session_open(step->run->warehouse, ACCESS_WRITE, error);
    if (!session)
        return false;
    /* No input changes meanwhile: this run is done with them, and any other waits for the warehouse. */
    step_read_inputs(step, session);
    g_autoptr(BoundSelect) select = sql_asset_bind(step->asset, session->db, error);
    g_autoptr(Transaction) tx = select ? step_begin(step, session, error) : NULL;
    if (!tx)
        return false;

    TableWrite write = {
        .source = select->source,
        .columns = select->columns,
        .scope = SCOPE_ALL,
        .float_tolerance = step->asset->sql->aggregates,
        .more_to_come = step->partial,
    };
    if (!step_write(step, tx, write, error)) {
        g_clear_pointer(&tx, transaction_free);
        sql_asset_locate(step->asset, session->db, *error);
        return false;
    }
    step->metrics.rows_in = tx->state->rows;
    return step_commit(step, tx, error);
}
