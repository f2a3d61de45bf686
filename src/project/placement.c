#include "project/placement.h"

Placement placement_of(const TableState *state)
{
    const json_t *json = state ? state->source : NULL;
    return (Placement){
        .engine = json_get_text(json, "engine"),
        .catalog = json_get_text(json, "catalog"),
        .schema = json_get_text(json, "schema"),
        .version = json_get_text(json, "snapshot"),
        .changed_us = json_get_int(json, "changedUs"),
        .rows = json_get_int(json, "rows"),
        .writes = json_get_int(json, "writes"),
        .key = json_object_get(json, "key"),
        .outside = json_object_get(json, "outside"),
        .copied_us = json_get_int(json, "copiedUs"),
        .copied_version = json_get_text(json, "copiedSnapshot"),
        .copy_problem = json_object_get(json, "copyProblem"),
    };
}

/* This is the stored shape: docs/reference/format.md describes it, and fields may only be added. */
json_t *placement_to_json(const Placement *placement)
{
    return json_pack("{s:s, s:s, s:s, s:s*, s:I, s:I, s:I, s:o*, s:o*, s:I, s:s*, s:o*}", //
                     "engine", placement->engine,                                         //
                     "catalog", placement->catalog,                                       //
                     "schema", placement->schema,                                         //
                     "snapshot", placement->version,                                      //
                     "changedUs", (json_int_t)placement->changed_us,                      //
                     "rows", (json_int_t)placement->rows,                                 //
                     "writes", (json_int_t)placement->writes,                             //
                     "key", json_deep_copy(placement->key),                               //
                     "outside", json_deep_copy(placement->outside),                       //
                     "copiedUs", (json_int_t)placement->copied_us,                        //
                     "copiedSnapshot", placement->copied_version,                         //
                     "copyProblem", json_deep_copy(placement->copy_problem));
}

const char *state_engine(const TableState *state)
{
    return state ? json_get_text(state->source, "engine") : NULL;
}

bool state_is_in(const TableState *state, const EngineConfig *engine)
{
    if (!engine || !state_engine(state))
        return false;
    Placement placement = placement_of(state);
    return g_str_equal(placement.engine, engine->name) &&
           g_strcmp0(placement.catalog, engine->catalog) == 0 &&
           g_strcmp0(placement.schema, engine->schema) == 0;
}

int64_t state_total_rows(const TableState *state)
{
    return state_engine(state) ? placement_of(state).rows : state->rows;
}

bool state_is_local(const TableState *state)
{
    return !state_engine(state) ||
           (!state->remote && placement_of(state).copied_us == placement_of(state).changed_us);
}

bool state_is_readable(const TableState *state, const EngineConfig *engine)
{
    return state_is_local(state) || state_is_in(state, engine);
}
