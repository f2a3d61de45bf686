#include "run/survey.h"

#include "project/assets.h"
#include "run/ingest_state.h"

static Survey *survey_with(Project *project, States *(*read)(Warehouse *, GError **), GError **error)
{
    g_autoptr(GPtrArray) assets = assets_load(project, error);
    States *states = assets ? read(project->warehouse, error) : NULL;
    if (!states)
        return NULL;
    Survey *survey = g_new(Survey, 1);
    survey->graph = graph_new(assets);
    survey->facts = (Facts){.graph = survey->graph, .states = states, .timezone = project->config->timezone};
    return survey;
}

Survey *survey_new(Project *project, GError **error)
{
    return survey_with(project, warehouse_glance, error);
}

/* A run that will not wait for the write goes on with the states before it, to say which assets are busy. */
static States *states_unless_busy(Warehouse *warehouse, GError **error)
{
    States *states = warehouse_states(warehouse, error);
    if (!problem_is(*error, PROBLEM_DB_BUSY))
        return states;
    g_clear_error(error);
    return warehouse_glance(warehouse, error);
}

Survey *survey_to_write(Project *project, GError **error)
{
    return survey_with(project, states_unless_busy, error);
}

void survey_files(Survey *survey, Project *project)
{
    Facts *facts = &survey->facts;
    g_assert(!facts->changed_files);
    facts->changed_files = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Asset, asset, survey->graph->assets)
        if (!asset_is_broken(asset) && asset->local_files &&
            ingest_files_changed(project, asset, states_built(facts->states, asset->name)))
            g_hash_table_add(facts->changed_files, asset->name);
}

void survey_free(Survey *survey)
{
    g_clear_pointer(&survey->facts.changed_files, g_hash_table_unref);
    g_hash_table_unref(survey->facts.states);
    graph_free(survey->graph);
    g_free(survey);
}
