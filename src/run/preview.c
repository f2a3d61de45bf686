#include "run/preview.h"

#include "project/sql_asset.h"
#include "run/ingest/position.h"
#include "run/query/sample.h"
#include "store/compare.h"
#include "store/shape.h"
#include "store/tables.h"

enum {
    SAMPLE_ROWS = 5
};

/* The tables of earlier previews. A file that cannot be read held nothing that matters. */
static States *earlier_tables(Project *project)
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
    if (asset->kind == ASSET_SQL || asset_is_broken(asset) ||
        g_strcmp0(state->fingerprint, asset->fingerprint) != 0)
        return false;
    if (asset->local_files)
        return !state->unfinished && !ingest_files_changed(project, asset, state);
    if (asset->kind == ASSET_INGEST || asset->requests)
        return true;
    FOR_EACH_STRING (name, asset->inputs) {
        const TableState *input = states_built(built, name);
        if (!input || input->version != json_get_int(state->inputs, name))
            return false;
    }
    return !state->unfinished;
}

/* Lets the tables that stand in for unbuilt inputs count as built. Returns the names of the partial ones. */
static GStrv admit_stand_ins(Project *project, ProjectSnapshot *snapshot, States *earlier)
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

static bool drop_all_but_stand_ins(Project *project, const ProjectSnapshot *snapshot, const Plan *plan,
                                   States *earlier, GError **error)
{
    g_autoptr(Session) session = NULL;
    g_auto(GStrv) names = sorted_keys(earlier);
    FOR_EACH_STRING (name, names) {
        const TableState *state = g_hash_table_lookup(earlier, name);
        bool stands_in = states_built(snapshot->facts.states, name) == state && !plan_includes(plan, name);
        if (stands_in || !state_has_table(state))
            continue;
        if ((!session && !(session = session_open(project->preview, ACCESS_WRITE, error))) ||
            !table_drop(session, name, error))
            return false;
    }
    return true;
}

static GStrv column_changes(const Columns *trial, const Columns *live, bool partial)
{
    g_autoptr(GPtrArray) changes = g_ptr_array_new();
    FOR_EACH (const Column, column, trial) {
        const Column *old = columns_find(live, column->name);
        if (!old)
            g_ptr_array_add(changes, g_strdup_printf("+ %s %s", column->name, column->type));
        else if (!g_str_equal(old->type, column->type))
            g_ptr_array_add(changes, g_strdup_printf("%s %s -> %s", column->name, old->type, column->type));
    }
    FOR_EACH (const Column, column, live)
        if (!partial && !columns_find(trial, column->name))
            g_ptr_array_add(changes, g_strdup_printf("- %s", column->name));
    g_ptr_array_add(changes, NULL);
    return (GStrv)g_ptr_array_steal(changes, NULL);
}

static bool add_sample(PreviewDiff *diff, Session *session, const char *name, const char *select,
                       GError **error)
{
    if (!select)
        return true;
    json_t *sample = sample_take(session->db, select, SAMPLE_ROWS, diff->step->project->secrets, error);
    return sample && json_object_set_new(diff->samples, name, sample) == 0;
}

static bool compare(PreviewDiff *diff, Session *session, States *live_states, GError **error)
{
    const Step *step = diff->step;
    const Asset *asset = step->asset;
    const TableState *live = states_built(live_states, asset->name);
    live = live && live->tamper <= TAMPER_ROWS ? live : NULL;
    diff->live_rows = live ? live->rows : 0;
    if (!step_succeeded(step) || !step->state->built)
        return true;

    Tolerance tolerance = {.float_tolerance = asset->kind == ASSET_SQL && asset->sql->aggregates,
                           .json_unordered = asset->kind != ASSET_SQL};
    g_auto(Comparison) comparison = {0};
    if (!tables_compare(session, step->state, live, diff->partial, tolerance, &comparison, error))
        return false;
    diff->added = comparison.added;
    diff->removed = comparison.removed;
    diff->changed = comparison.changed;
    diff->unchanged = comparison.unchanged;
    bool columns_follow_code =
        asset->kind == ASSET_SQL || (asset->kind == ASSET_TRANSFORM && !asset->incremental && !step->partial);
    diff->recreates = live && columns_follow_code && !shapes_match(step->state->columns, live->columns);
    diff->column_changes = live ? column_changes(step->state->columns, live->columns, diff->partial) : NULL;
    return add_sample(diff, session, "added", comparison.added_rows, error) &&
           add_sample(diff, session, "changed", comparison.changed_rows, error) &&
           add_sample(diff, session, "removed", comparison.removed_rows, error);
}

static bool compare_all(Preview *preview, Project *project, GError **error)
{
    g_autoptr(Session) session = session_open(project->preview, ACCESS_READ, error);
    g_autoptr(States) live = session ? warehouse_states(project->warehouse, error) : NULL;
    if (!live)
        return false;
    FOR_EACH (const Step, step, preview->run->steps) {
        PreviewDiff *diff = g_new(PreviewDiff, 1);
        *diff =
            (PreviewDiff){.step = step, .partial = step->partial || step->extends, .samples = json_object()};
        g_ptr_array_add(preview->diffs, diff);
        if (!compare(diff, session, live, error))
            return false;
    }
    return true;
}

static void warn_of_gaps(Preview *preview, const Graph *graph)
{
    FOR_EACH_STRING (name, preview->plan->passed_over) {
        Problem *warning = problems_add(
            preview->run->problems, SEVERITY_WARNING, PROBLEM_NOT_PREVIEWED,
            "`%s` lies between the previewed assets, but makes requests and was not named", name);
        problem_effect(warning, "Its readers saw the table as it is, without the changes above it.");
        problem_attribute(warning, name, graph_find(graph, name)->asset->file);
    }
}

static void diff_free(gpointer data)
{
    PreviewDiff *diff = data;
    g_strfreev(diff->column_changes);
    json_decref(diff->samples);
    g_free(diff);
}

Preview *preview_new(Project *project, ProjectSnapshot *snapshot, const Selection *selection,
                     const RunFlags *flags, Consent *consent, const char *command, GError **error)
{
    g_autofree char *lock_path = project_state_path(project, "locks/previewing");
    g_autoptr(Lock) lock = lock_wait(lock_path, &project->policy, "another preview to finish", error);
    if (!lock)
        return NULL;
    g_autoptr(States) earlier = earlier_tables(project);
    g_auto(GStrv) partial = admit_stand_ins(project, snapshot, earlier);
    RunFlags run_flags = *flags;
    run_flags.partial_stand_ins = STRINGS(partial);

    g_autoptr(Preview) preview = g_new0(Preview, 1);
    preview->diffs = g_ptr_array_new_with_free_func(diff_free);
    preview->plan = plan_new(&snapshot->facts, selection, error);
    if (!preview->plan || !drop_all_but_stand_ins(project, snapshot, preview->plan, earlier, error))
        return NULL;
    preview->run = run_plan(project, snapshot, preview->plan, &run_flags, consent, command);
    warn_of_gaps(preview, snapshot->graph);

    /* What the steps have to say is worth more than a comparison that failed. */
    g_autoptr(GError) uncompared = NULL;
    if (!compare_all(preview, project, &uncompared))
        problems_take(preview->run->problems, &uncompared);
    return g_steal_pointer(&preview);
}

void preview_free(Preview *preview)
{
    g_ptr_array_unref(preview->diffs);
    g_clear_pointer(&preview->run, run_result_free);
    g_clear_pointer(&preview->plan, plan_free);
    g_free(preview);
}
