#include "run/sql/step.h"

#include "base/words.h"
#include "project/sql_asset.h"

/* An SQL asset's own table can always be made again, so only another program's is asked about. */
static bool ask_to_displace(Step *step, GError **error)
{
    if (!step->restart_needs_consent || step->state->tamper != TAMPER_FOREIGN)
        return true;
    const char *name = step->asset->name;
    g_autofree char *rows = count_of(step->state->rows, "row");
    g_autofree char *summary =
        g_strdup_printf("rebuilding %s moves another program's table of %s to the trash", name, rows);
    Impact impact = {.asset = name, .action = "rebuild", .rows = step->state->rows, .summary = summary};
    return step_ask(step, &impact, PROBLEM_CONFIRMATION_REQUIRED, error);
}

bool sql_step_run(Step *step, GError **error)
{
    g_autoptr(Session) session =
        ask_to_displace(step, error) ? session_open(step->target->warehouse, ACCESS_WRITE, error) : NULL;
    if (!session)
        return false;
    /* No input changes meanwhile: this run is done with them, and any other waits for the warehouse. */
    g_autoptr(json_t) inputs = step_read_inputs(step, session);
    g_autoptr(BoundSelect) select = sql_asset_bind(step->asset, session->db, error);
    g_autoptr(Transaction) tx = select ? step_begin(step, session, error) : NULL;
    if (!tx)
        return false;

    TableWrite write = {
        .source = select->source,
        .columns = select->columns,
        .scope = SCOPE_ALL,
        .float_tolerance = step->asset->sql->aggregates,
        .more_to_come = step->coverage.partial,
    };
    if (!step_write(step, tx, write, error)) {
        g_clear_pointer(&tx, transaction_free);
        sql_asset_locate(step->asset, session->db, *error);
        return false;
    }
    step->result.metrics.rows_in = tx->state->rows;
    return step_commit(step, tx, inputs, error);
}
