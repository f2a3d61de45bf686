#include "api/undo/reversal.h"

#include "store/history.h"

static void reversal_free(gpointer data)
{
    Reversal *reversal = data;
    state_unref(reversal->state);
    g_ptr_array_unref(reversal->records);
    g_free(reversal);
}

void undo_plan_free(UndoPlan *plan)
{
    g_ptr_array_unref(plan->reversals);
    g_ptr_array_unref(plan->trash);
    g_strfreev(plan->following);
    g_free(plan);
}

const WriteRecord *reversal_record(const Reversal *reversal)
{
    return reversal->records->pdata[reversal->count - 1];
}

const Reversal *undo_plan_find(const UndoPlan *plan, const char *table)
{
    FOR_EACH (const Reversal, reversal, plan->reversals)
        if (g_str_equal(reversal->state->name, table))
            return reversal;
    return NULL;
}

/* Of several runs with the number, the latest is meant. */
static bool consider(UndoPlan *plan, Session *session, const TableState *state, GError **error)
{
    g_autoptr(GPtrArray) records = writes_read(session, state, error);
    if (!records)
        return false;
    FOR_EACH (const WriteRecord, record, records) {
        if (record->run.id != plan->run || record->run.started_us < plan->started_us)
            continue;
        if (record->run.started_us > plan->started_us)
            g_ptr_array_set_size(plan->reversals, 0);
        plan->started_us = record->run.started_us;
        Reversal reversal = {state_ref(state), g_ptr_array_ref(records), record_index + 1, NULL};
        /* Another run's write may lie between two of this one's. */
        Reversal *same = (Reversal *)undo_plan_find(plan, state->name);
        if (same)
            g_ptr_array_remove(plan->reversals, same);
        g_ptr_array_add(plan->reversals, g_memdup2(&reversal, sizeof reversal));
    }
    return true;
}

static bool is_computed(const TableState *state)
{
    return state_is_history(state) || g_strcmp0(state->kind, asset_kind_name(ASSET_SQL)) == 0;
}

static bool fail_expired(const UndoPlan *plan, const char *table, const char *why, GError **error)
{
    fail(error, PROBLEM_CHANGES_EXPIRED, "what run %" G_GINT64_FORMAT " did to `%s` cannot be taken back: %s",
         plan->run, table, why);
    problem_attribute(*error, table, NULL);
    return problem_effect(*error, "Nothing was changed.");
}

/* Returns why the earlier version cannot be had, or NULL. */
static const char *locate(Project *project, const UndoPlan *plan, Reversal *reversal)
{
    const WriteRecord *record = reversal_record(reversal);
    if (record->began_us < g_get_real_time() - project->config->keep_changes_us)
        return "it is older than keepChanges";
    if (reversal->state->tamper != TAMPER_NONE)
        return "another program has changed the table since";
    if (record->first || version_is_logged(reversal->state, record))
        return NULL;
    reversal->entry = trash_find(plan->trash, reversal->state->name, record->trashed_us);
    return reversal->entry ? NULL : "a later write changed too much of the table, or its columns";
}

static bool locate_all(UndoPlan *plan, Project *project, const Graph *graph, GError **error)
{
    for (guint i = 0; i < plan->reversals->len;) {
        Reversal *reversal = plan->reversals->pdata[i];
        const TableState *state = reversal->state;
        const Node *node = graph_find(graph, state->name);
        const char *why = locate(project, plan, reversal);
        bool was_put_aside = reversal_record(reversal)->trashed_us != 0;
        bool derived = node && !asset_is_broken(node->asset) && asset_is_derived(node->asset);
        if ((is_computed(state) && !was_put_aside) || (why && derived)) {
            if (!state_is_history(state))
                strings_add(&plan->following, state->name);
            g_ptr_array_remove_index(plan->reversals, i);
        } else if (why) {
            return fail_expired(plan, state->name, why, error);
        } else {
            i++;
        }
    }
    return true;
}

/* The ledger knows of writes whose records have been cut from the log. */
static bool require_whole(const UndoPlan *plan, Project *project, States *states, GError **error)
{
    g_auto(GStrv) written = ledger_run_writes(project->ledger, plan->run);
    FOR_EACH_STRING (name, written) {
        const TableState *state = g_hash_table_lookup(states, name);
        if (state && !is_computed(state) && !state_is_published(state) && !undo_plan_find(plan, name) &&
            !strings_contain(STRINGS(plan->following), name))
            return fail_expired(plan, name, "its changes are no longer kept", error);
    }
    if (plan->reversals->len)
        return true;
    if (!written && !plan->following)
        fail(error, PROBLEM_USAGE_ERROR, "there is no run %" G_GINT64_FORMAT, plan->run);
    else
        fail(error, PROBLEM_USAGE_ERROR, "run %" G_GINT64_FORMAT " changed no ingest and no transform",
             plan->run);
    return problem_hint(
        *error, "%s`croft changes ASSET` gives the run that last wrote a table.",
        plan->following ? "What it wrote follows from its code and inputs: change those back. " : "");
}

UndoPlan *undo_plan_new(Project *project, const Graph *graph, Session *session, int64_t run, GError **error)
{
    g_autoptr(UndoPlan) plan = g_new(UndoPlan, 1);
    *plan = (UndoPlan){.run = run,
                       .reversals = g_ptr_array_new_with_free_func(reversal_free),
                       .trash = trash_list(project->trash, NULL)};
    g_autoptr(States) states = warehouse_states(project->warehouse, error);
    g_auto(GStrv) names = sorted_keys(states);
    FOR_EACH_STRING (name, names)
        if (!consider(plan, session, g_hash_table_lookup(states, name), error))
            return NULL;
    return locate_all(plan, project, graph, error) && require_whole(plan, project, states, error)
               ? g_steal_pointer(&plan)
               : NULL;
}

static TableVersion *open_version(const Reversal *reversal, Session *session, GError **error)
{
    if (reversal->entry)
        return trash_open(reversal->entry, session->db, error);
    if (!reversal_record(reversal)->first)
        return version_before(session, reversal->state, (WriteRecord **)reversal->records->pdata,
                              reversal->count, error);
    g_autoptr(TableState) none = state_new(reversal->state->name);
    return version_new(none, NULL);
}

GPtrArray *undo_plan_open(const UndoPlan *plan, Session *session, GError **error)
{
    g_autoptr(GPtrArray) versions = g_ptr_array_new_with_free_func((GDestroyNotify)version_free);
    FOR_EACH (const Reversal, reversal, plan->reversals) {
        TableVersion *version = open_version(reversal, session, error);
        if (!version)
            return NULL;
        g_ptr_array_add(versions, version);
    }
    return g_steal_pointer(&versions);
}

void undo_plan_close(const UndoPlan *plan, Session *session, Problem *failure)
{
    FOR_EACH (const Reversal, reversal, plan->reversals)
        if (reversal->entry)
            trash_close(reversal->entry, session->db, failure);
}
