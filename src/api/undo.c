#include "api/undo.h"

#include "api/changes.h"
#include "api/edit.h"
#include "api/undo/impact.h"
#include "store/revert.h"

/* With `impact`, it also works that out. */
static UndoPlan *plan_undo(Operation *op, const Graph *graph, int64_t run, json_t **impact, GError **error)
{
    g_autoptr(Session) session = session_open(op->project->warehouse, ACCESS_READ, error);
    g_autoptr(UndoPlan) plan = session ? undo_plan_new(op->project, graph, session, run, error) : NULL;
    return plan && (!impact || (*impact = undo_impact(plan, graph, session, error))) ? g_steal_pointer(&plan)
                                                                                     : NULL;
}

static GPtrArray *lock_tables(Project *project, const UndoPlan *plan, GError **error)
{
    g_auto(GStrv) names = NULL;
    FOR_EACH (const Reversal, reversal, plan->reversals)
        strings_add(&names, reversal->state->name);
    return project_wait_for_assets(project, STRINGS(names), error);
}

static bool require_locked(const UndoPlan *plan, const UndoPlan *locked, GError **error)
{
    FOR_EACH (const Reversal, reversal, plan->reversals) {
        if (!undo_plan_find(locked, reversal->state->name)) {
            fail(error, PROBLEM_DB_BUSY, "run %" G_GINT64_FORMAT " is still writing", plan->run);
            return problem_hint(*error, "Undo it when it has ended.");
        }
    }
    return true;
}

static bool ask(Operation *op, const UndoPlan *plan, json_t *details, GError **error)
{
    g_autofree char *summary = undo_impact_text(plan, details);
    const json_t *tables = json_object_get(details, "tables");
    Impact impact = {.asset = json_get_text(json_array_get(tables, 0), "asset"),
                     .action = "undo",
                     .summary = summary,
                     .details = details};
    FOR_EACH_JSON (table, tables)
        FOR_EACH_STRING (field, WORDS("added", "updated", "deleted"))
            impact.rows += json_get_int(table, field);
    return consent_obtain(&op->consent, &impact, PROBLEM_CONFIRMATION_REQUIRED, error);
}

static bool revert(Transaction *tx, const Reversal *reversal, const TableVersion *version, GError **error)
{
    if (reversal->entry)
        return revert_to_trashed(tx, reversal->entry, version, error);
    if (reversal_record(reversal)->first)
        return revert_to_nothing(tx, error);
    return revert_by_log(tx, (WriteRecord **)reversal->records->pdata, reversal->count, error);
}

static void report(Operation *op, const GPtrArray *transactions, UndoResult *result)
{
    json_t *list = json_array();
    result->tables = OPERATION_OWN(op, g_ptr_array_new(), g_ptr_array_unref);
    FOR_EACH (const Transaction, tx, transactions) {
        const TableState *state = OPERATION_OWN(op, state_ref(tx->state), state_unref);
        UndoneTable *table = OPERATION_RESULT(op, UndoneTable);
        *table = (UndoneTable){state->name, !state->built, state->rows, tx->counts};
        g_ptr_array_add(result->tables, table);
        json_array_append_new(
            list, json_pack("{s:o, s:I, s:I, s:I, s:I}", "asset", json_text(state->name), "added",
                            (json_int_t)tx->counts.added, "updated", (json_int_t)tx->counts.updated,
                            "deleted", (json_int_t)tx->counts.deleted, "total", (json_int_t)state->rows));
        edit_forget_notes(op->project, state);
    }
    operation_set(op, "tables", list);
}

/* The first table's transaction is the real one, and so commits last. */
static bool revert_all(Operation *op, Session *session, const UndoPlan *plan, const Recording *recording,
                       UndoResult *result, GError **error)
{
    g_autoptr(GPtrArray) versions = undo_plan_open(plan, session, error);
    g_autoptr(GPtrArray) transactions = g_ptr_array_new_with_free_func((GDestroyNotify)transaction_free);
    FOR_EACH (const Reversal, reversal, plan->reversals) {
        const char *name = reversal->state->name;
        Transaction *tx = !versions           ? NULL
                          : transactions->len ? transaction_join(transactions->pdata[0], name)
                                              : transaction_begin(session, name, error);
        if (!tx)
            return false;
        g_ptr_array_add(transactions, tx);
        record_begin(tx, recording);
        if (!revert(tx, reversal, versions->pdata[reversal_index], error)) {
            problem_attribute(*error, name, NULL);
            return false;
        }
    }
    for (guint i = transactions->len; i-- > 0;)
        if (!record_commit(transactions->pdata[i], recording, error))
            return false;
    report(op, transactions, result);
    return true;
}

static bool carry_out(Operation *op, const UndoPlan *plan, UndoResult *result, GError **error)
{
    g_autoptr(Session) session = session_open(op->project->warehouse, ACCESS_WRITE, error);
    if (!session)
        return false;
    FOR_EACH (const Reversal, reversal, plan->reversals)
        if (reversal_record(reversal)->first &&
            !trash_put(op->project->trash, session, reversal->state->name, "undo", error))
            return false;
    Recording recording = edit_begin(op, "undo %" G_GINT64_FORMAT, plan->run);
    bool done = revert_all(op, session, plan, &recording, result, error);
    undo_plan_close(plan, session, *error);
    return edit_end(op, &recording, done);
}

const UndoResult *api_undo(Operation *op, const UndoRequest *request, GError **error)
{
    UndoResult *result = OPERATION_RESULT(op, UndoResult);
    op->request = json_pack("{s:s, s:o}", "operation", "undo", "run", json_text(request->run));
    ProjectSnapshot *snapshot =
        run_id_parse(request->run, &result->undone, error) ? edit_snapshot(op, error) : NULL;
    g_autoptr(UndoPlan) unlocked =
        snapshot ? plan_undo(op, snapshot->graph, result->undone, NULL, error) : NULL;
    g_autoptr(GPtrArray) locks = unlocked ? lock_tables(op->project, unlocked, error) : NULL;
    g_autoptr(json_t) impact = NULL;
    g_autoptr(UndoPlan) plan = locks ? plan_undo(op, snapshot->graph, result->undone, &impact, error) : NULL;
    if (!plan || !require_locked(plan, unlocked, error) || !ask(op, plan, impact, error) ||
        !carry_out(op, plan, result, error))
        return NULL;
    result->run = json_get_text(op->data, "runId");
    operation_set(op, "undone", json_from_id(result->undone));
    operation_next(op, "see what is stale now; mend the source before it is loaded again", "croft status");
    return result;
}
