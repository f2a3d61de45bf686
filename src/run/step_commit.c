/* A step's way to a commit, whatever the kind of its asset. */
#include "run/step.h"
#include "store/audit.h"
#include "store/checks.h"
#include "store/comments.h"
#include "store/history.h"
#include "store/trash.h"

json_t *step_read_inputs(Step *step, Session *session)
{
    json_t *inputs = json_object();
    FOR_EACH_STRING (name, step->asset->inputs) {
        g_autoptr(TableState) input = session_state(session, name);
        json_object_set_new(inputs, name, json_integer(input->version));
        if (input->tamper != TAMPER_NONE)
            problem_hint(problems_add(step->result.problems, SEVERITY_WARNING, PROBLEM_OUT_OF_BAND_CHANGE,
                                      "another program %s the table `%s`, which `%s` reads as it is",
                                      tamper_verb(input->tamper), name, step->asset->name),
                         "`croft status` says what a run of `%s` will do about it.", name);
    }
    return inputs;
}

bool step_trash(Step *step, Session *session, const char *reason, GError **error)
{
    return !step->target->durable ||
           trash_put(step->project->trash, session, step->asset->name, reason, error);
}

/* The asset's lock keeps out only croft, and the file is let go while code runs. Rows made for one table must
 * not be written to another: the writer would make it anew from them alone. */
static bool require_same_table(const TableState *seen, const TableState *found, GError **error)
{
    if (found->version != seen->version || found->success_us != seen->success_us)
        fail(error, PROBLEM_OUT_OF_BAND_CHANGE, "the database was replaced while `%s` ran", seen->name);
    else if (found->tamper != seen->tamper && found->tamper > TAMPER_ROWS)
        fail(error, PROBLEM_OUT_OF_BAND_CHANGE, "another program %s the table `%s` while its step ran",
             tamper_verb(found->tamper), seen->name);
    else
        return true;
    problem_effect(*error, "The table was not touched.");
    return problem_hint(*error, "`croft status` says what the next run will do about it.");
}

static Recording recording_of(const Step *step)
{
    return (Recording){step->run->id, step->project->config->keep_changes_us,
                       asset_is_derived(step->asset) ? NULL : step->project->trash};
}

Transaction *step_begin(Step *step, Session *session, GError **error)
{
    g_autoptr(TableState) found = session_own_state(session, step->asset->name);
    if (!step->target->baseline && !require_same_table(step->state, found, error))
        return NULL;
    bool edited = found->tamper == TAMPER_ROWS && step->state->tamper != TAMPER_ROWS;
    bool discards = step->restart || (edited && !step->asset->incremental);
    if (discards && !step_trash(step, session, "rebuild", error))
        return NULL;
    g_autoptr(Transaction) tx = transaction_begin(session, step->asset->name, error);
    Recording recording = recording_of(step);
    if (tx && step->target->durable)
        record_begin(tx, &recording);
    if (!tx || (step->restart && !transaction_restart(tx, error)))
        return NULL;
    if (edited)
        problem_effect(
            problems_add(tx->warnings, SEVERITY_WARNING, PROBLEM_OUT_OF_BAND_CHANGE,
                         "another program changed rows of the table `%s` while its step ran", found->name),
            discards ? "What it left is in the trash." : "They were checked, and kept as they are.");
    if (step->target->baseline && !tx->state->built)
        transaction_set_state(tx, state_copy(step->state));
    return g_steal_pointer(&tx);
}

static bool any_is_partial(const Step *step, Strings tables)
{
    FOR_EACH_STRING (table, tables)
        if (strings_contain(STRINGS(step->coverage.partial_needs), table) ||
            (step->coverage.partial && g_str_equal(table, step->asset->name)))
            return true;
    return false;
}

/* Whether a check could fail for want of rows, and hold with all of them. */
static bool is_inconclusive(const Step *step, const Check *check)
{
    const Asset *asset = step->asset;
    bool row_by_row = asset->incremental && strings_count(STRINGS(asset->inputs)) == 1;
    return any_is_partial(step, STRINGS(check->tables)) ||
           (!row_by_row && any_is_partial(step, STRINGS(asset->inputs))) ||
           (step->coverage.extends && step->coverage.partial && check_spans_rows(check));
}

bool step_write(Step *step, Transaction *tx, TableWrite write, GError **error)
{
    if (write.columns)
        secrets_spare_columns(step->project->secrets, write.columns);
    /* A check may cast an instant to a date, so in another zone the stored rows are judged anew. */
    if (tx->state->built && g_strcmp0(tx->state->timezone, step->project->config->timezone) != 0)
        string_set(&tx->state->checks, "");
    write.key = write.key ? write.key : asset_key(step->asset, step->state);
    write.checks = step->asset->checks;
    write.extends = step->coverage.extends;
    g_autoptr(GPtrArray) inconclusive = g_ptr_array_new();
    FOR_EACH (Check, check, step->asset->checks)
        if (is_inconclusive(step, check))
            g_ptr_array_add(inconclusive, check);
    write.inconclusive = inconclusive;
    g_autofree char *nothing = NULL;
    if (step->restart) {
        write.scope = SCOPE_ALL;
        write.evolve = false;
        if (!write.source && state_has_table(tx->state))
            write.source = nothing = sql_format("(FROM %s LIMIT 0)", tx->table);
    }
    return table_write(tx, &write, error);
}

/* Warnings speak of the whole table, so those of one commit outdate those of the last. */
static void warn_anew(Step *step, Transaction *tx)
{
    for (guint i = step->result.problems->len; i-- > 0;)
        if (problem_is(step->result.problems->pdata[i], PROBLEM_CHECK_FAILED))
            g_ptr_array_remove_index(step->result.problems, i);
    Ledger *ledger = step->target->durable && tx->advisory->len ? step->project->ledger : NULL;
    g_autoptr(json_t) earlier = ledger ? ledger_get(ledger, NOTE_WARNINGS, step->asset->name) : NULL;
    g_autoptr(json_t) held = checks_warn(tx, earlier);
    if (ledger && held)
        ledger_put(ledger, NOTE_WARNINGS, step->asset->name, held);
    problems_copy(step->result.problems, tx->warnings);
}

static void note_checked_tables(const Step *step, Transaction *tx)
{
    json_object_clear(tx->state->checked);
    g_auto(GStrv) tables = asset_checked_tables(step->asset);
    FOR_EACH_STRING (name, tables) {
        g_autoptr(TableState) table = session_state(tx->session, name);
        json_object_set_new(tx->state->checked, name, json_integer(table->version));
    }
    if (step->checked)
        json_object_update(tx->state->checked, step->checked);
}

/* Beside a baseline that has a history already, readers get that one. */
static bool commit_trial(Step *step, Transaction *tx, GError **error)
{
    if (!step->asset->history)
        return transaction_commit(tx, error);
    g_autofree char *name = history_name(step->asset->name);
    g_autoptr(TableState) live = session_base_state(tx->session, name);
    g_autoptr(Transaction) history = transaction_join(tx, name);
    return (live->built || (history_follow(history, tx, error) && transaction_commit(history, error))) &&
           transaction_commit(tx, error);
}

static bool commit(Step *step, Transaction *tx, GError **error)
{
    note_checked_tables(step, tx);
    tx->state->history = step->asset->history;
    tx->state->unapproved = step->unapproved;
    Recording recording = recording_of(step);
    g_autoptr(json_t) comments = asset_comments(step->asset, tx->state->columns);
    bool comments_now = step->target->durable && state_has_table(tx->state);
    if (!step_check_token(step, error) || (comments_now && !comments_write(tx, comments, error)) ||
        !(step->target->durable ? record_commit(tx, &recording, error) : commit_trial(step, tx, error)))
        return false;
    state_unref(step->state);
    step->state = state_ref(tx->state);
    if (step->asset->history) {
        g_autofree char *name = history_name(step->asset->name);
        g_clear_pointer(&step->history, state_unref);
        step->history = session_state(tx->session, name);
    }
    step->restart = step->restart_needs_consent = false;
    step->result.committed = true;
    step->result.counts.added += tx->counts.added;
    step->result.counts.updated += tx->counts.updated;
    step->result.counts.unchanged += tx->counts.unchanged;
    step->result.counts.deleted += tx->counts.deleted;
    warn_anew(step, tx);
    return true;
}

bool step_commit(Step *step, Transaction *tx, json_t *inputs, GError **error)
{
    TableState *state = tx->state;
    string_set(&state->kind, asset_kind_name(step->asset->kind));
    string_set(&state->fingerprint, step->asset->fingerprint);
    string_set(&state->timezone, step->project->config->timezone);
    state->success_us = g_get_real_time();
    state->unfinished |= step->coverage.partial; /* a later run into this target may read the table */
    json_object_clear(state->inputs);
    json_object_update(state->inputs, inputs);
    return commit(step, tx, error);
}

bool step_check_stored_rows(Step *step, GError **error)
{
    g_autoptr(Session) session = session_open(step->target->warehouse, ACCESS_WRITE, error);
    g_autoptr(Transaction) tx = session ? step_begin(step, session, error) : NULL;
    if (!tx || !step_write(step, tx, (TableWrite){.more_to_come = step->state->unfinished}, error))
        return false;
    tx->counts.unchanged = tx->state->rows;
    return commit(step, tx, error);
}
