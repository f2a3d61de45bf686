#include "api/snapshot.h"

#include "base/clock.h"
#include "project/assets.h"
#include "run/kinds.h"

static void snapshot_free(ProjectSnapshot *snapshot)
{
    g_clear_pointer(&snapshot->facts.refusals, g_hash_table_unref);
    g_clear_pointer(&snapshot->facts.changed_files, g_hash_table_unref);
    g_hash_table_unref(snapshot->facts.states);
    g_strfreev((GStrv)snapshot->facts.lost_copies);
    graph_free(snapshot->graph);
    g_free(snapshot);
}

static GStrv find_lost_copies(const Project *project, const GPtrArray *assets, States *states)
{
    GStrv names = NULL;
    FOR_EACH (const Asset, asset, assets) {
        const StepKind *kind = step_kind(asset->kind);
        const TableState *state = kind->copy_is_lost ? states_made(states, asset->name) : NULL;
        if (state && !asset_is_broken(asset) && !asset->unloaded && !asset->disabled &&
            kind->copy_is_lost(project, asset, state))
            strings_add(&names, asset->name);
    }
    return names;
}

static ProjectSnapshot *snapshot_new(Operation *op, ProjectUse use, States *(*read)(Warehouse *, GError **),
                                     GError **error)
{
    Project *project = operation_project(op, use, error);
    g_autoptr(GPtrArray) assets = project ? assets_load(project, error) : NULL;
    States *states = assets ? read(project->warehouse, error) : NULL;
    if (!states)
        return NULL;
    project_spare_names(project, states);
    ProjectSnapshot *snapshot = g_new(ProjectSnapshot, 1);
    snapshot->graph = graph_new(assets);
    snapshot->facts = (Facts){.graph = snapshot->graph,
                              .states = states,
                              .timezone = project->config->timezone,
                              .now_us = clock_now_us()};
    snapshot->facts.lost_copies = STRINGS(find_lost_copies(project, assets, states));
    return OPERATION_OWN(op, snapshot, snapshot_free);
}

ProjectSnapshot *snapshot_to_read(Operation *op, GError **error)
{
    return snapshot_new(op, PROJECT_TO_READ, warehouse_peek, error);
}

/* A run that will not wait for the write goes on with the states before it, to say which assets are busy. */
static States *states_unless_busy(Warehouse *warehouse, GError **error)
{
    States *states = warehouse_states(warehouse, error);
    if (!problem_is(*error, PROBLEM_DB_BUSY))
        return states;
    g_clear_error(error);
    return warehouse_peek(warehouse, error);
}

ProjectSnapshot *snapshot_to_write(Operation *op, GError **error)
{
    return snapshot_new(op, PROJECT_TO_WRITE, states_unless_busy, error);
}

void snapshot_find_changed_files(ProjectSnapshot *snapshot, Project *project)
{
    Facts *facts = &snapshot->facts;
    g_assert(!facts->changed_files);
    facts->changed_files = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Asset, asset, snapshot->graph->assets)
        if (!asset_is_broken(asset) && asset->local_files &&
            step_kind(asset->kind)->sources_changed(project, asset, states_built(facts->states, asset->name)))
            g_hash_table_add(facts->changed_files, asset->name);
}

void snapshot_find_refusals(ProjectSnapshot *snapshot)
{
    Facts *facts = &snapshot->facts;
    g_assert(!facts->refusals);
    facts->refusals = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_error_free);
    FOR_EACH (const Asset, asset, snapshot->graph->assets) {
        const TableState *state = states_built(facts->states, asset->name);
        const StepKind *kind = step_kind(asset->kind);
        GError *refusal = NULL;
        if (state && !asset_is_broken(asset) && kind->check_config &&
            !kind->check_config(asset, state, &refusal)) {
            problem_attribute(refusal, asset->name, asset->file);
            g_hash_table_insert(facts->refusals, asset->name, refusal);
        }
    }
}
