#include "api/preview/stand_ins.h"

#include "run/kinds.h"
#include "store/revert.h"

States *stand_ins_find(Project *project)
{
    g_autoptr(GError) error = NULL;
    States *states = warehouse_own_states(project->preview, &error);
    if (states)
        return states;
    g_autofree char *path = project_state_path(project, "preview.duckdb");
    if (problem_fields(error)->exit != EXIT_BUSY)
        database_remove(path);
    return states_new();
}

/* What was fetched or paid for serves while its code is the same. What is free must be whole and current. */
static bool can_stand_in(Project *project, const Asset *asset, const TableState *state, States *built)
{
    if (asset_is_sql(asset) || asset_is_broken(asset) ||
        g_strcmp0(state->fingerprint, asset->fingerprint) != 0)
        return false;
    if (asset->local_files)
        return !state->unfinished && !step_kind(asset->kind)->sources_changed(project, asset, state);
    if (asset->kind == ASSET_INGEST || asset->requests)
        return true;
    FOR_EACH_STRING (name, asset->inputs) {
        const TableState *input = states_built(built, name);
        if (!input || input->version != json_get_int(state->inputs, name))
            return false;
    }
    return !state->unfinished;
}

GStrv stand_ins_admit(Project *project, ProjectSnapshot *snapshot, States *earlier)
{
    g_autoptr(States) live = snapshot->facts.states;
    States *built = snapshot->facts.states = states_copy(live);
    GStrv partial = NULL;
    FOR_EACH (const Node, node, snapshot->graph->nodes) {
        const TableState *state = states_built(earlier, node->asset->name);
        if (!state || states_built(live, state->name) || !can_stand_in(project, node->asset, state, built))
            continue;
        states_put(built, state);
        if (state->unfinished)
            strings_add(&partial, state->name);
    }
    return partial;
}

static bool drop(Session *session, const char *table, GError **error)
{
    g_autoptr(Transaction) tx = transaction_begin(session, table, error);
    return tx && revert_to_nothing(tx, error) && transaction_commit(tx, error);
}

bool stand_ins_drop_others(Project *project, const ProjectSnapshot *snapshot, const Plan *plan,
                           States *earlier, GError **error)
{
    g_autoptr(Session) session = NULL;
    g_auto(GStrv) names = sorted_keys(earlier);
    FOR_EACH_STRING (name, names) {
        const TableState *state = g_hash_table_lookup(earlier, name);
        bool stands_in = states_built(snapshot->facts.states, name) == state && !plan_includes(plan, name);
        if (stands_in || !(state_has_table(state) || state->remote))
            continue;
        if ((!session && !(session = session_open(project->preview, ACCESS_WRITE, error))) ||
            !drop(session, name, error))
            return false;
    }
    return true;
}
