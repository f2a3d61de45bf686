#include "run/engine/versions.h"

#include "project/placement.h"
#include "project/sql_asset.h"
#include "run/engine/tables.h"

bool versions_are_recorded(const Asset *asset, const TableState *state, const json_t *versions)
{
    Placement placement = placement_of(state);
    FOR_EACH_STRING (table, asset->sql->outside) {
        const char *version = json_get_text(versions, table);
        if (!version || g_strcmp0(version, json_get_text(placement.outside, table)) != 0)
            return false;
    }
    return state_is_in(state, asset->engine) && placement.version &&
           g_strcmp0(placement.version, json_get_text(versions, asset->name)) == 0;
}

/* A table that had no version last time is left out: it would have the whole statement refused. */
static GStrv tables_of_run(const Step *step, States *states, const json_t *listed)
{
    g_autoptr(GHashTable) tables = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const PlanItem, item, step->run->plan->items) {
        const Asset *asset = item->node->asset;
        const TableState *state = states_built(states, asset->name);
        if (asset->engine != step->asset->engine || !state_is_in(state, asset->engine) ||
            !json_get_bool(listed, asset->name))
            continue;
        g_hash_table_add(tables, asset->name);
        FOR_EACH_STRING (table, asset->sql->outside)
            if (json_get_text(placement_of(state).outside, table))
                g_hash_table_add(tables, (gpointer)table);
    }
    return sorted_keys(tables);
}

/* Returns {versions} or {problem}; an empty object leaves each step to look for itself. */
static json_t *ask(const Step *step, Engine *engine)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(States) states = warehouse_states(step->target->warehouse, &error);
    g_autoptr(json_t) listed = states ? engine_list(engine, &error) : NULL;
    if (listed && has_temporary_tables(listed))
        return json_object();
    g_auto(GStrv) tables = listed ? tables_of_run(step, states, listed) : NULL;
    json_t *versions = listed ? engine_versions(engine, STRINGS(tables), &error) : NULL;
    return versions ? json_pack("{s:o}", "versions", versions)
                    : json_pack("{s:o}", "problem", problem_to_json(error));
}

bool versions_are_unchanged(Step *step, Engine *engine, bool *unchanged, GError **error)
{
    RunContext *run = step->run;
    const char *name = step->asset->engine->name;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&run->asking_engines);
    if (!json_object_get(run->engine_answers, name))
        json_object_set_new(run->engine_answers, name, ask(step, engine));
    const json_t *answer = json_object_get(run->engine_answers, name);
    g_autoptr(json_t) problem = json_deep_copy(json_object_get(answer, "problem"));
    if (problem)
        *error = problem_from_json(problem);
    *unchanged = versions_are_recorded(step->asset, step->state, json_object_get(answer, "versions"));
    return !problem;
}
