#include "run/engine/edits.h"

#include "project/engines.h"
#include "project/placement.h"
#include "run/engine/tables.h"

/* NULL without an error if the state tells of no table in the project's engines. */
static Engine *open_for(const Project *project, const TableState *state, json_t **listed, GError **error)
{
    const EngineConfig *config = engines_find(project->config->engines, state_engine(state));
    g_autoptr(Engine) engine = state_is_in(state, config)
                                   ? project_engine(project, (EngineSettings){.config = config}, error)
                                   : NULL;
    return engine && (*listed = engine_list(engine, error)) ? g_steal_pointer(&engine) : NULL;
}

static bool drop(const Project *project, const TableState *state, const char *table, GError **error)
{
    g_autoptr(json_t) listed = NULL;
    g_autoptr(Engine) engine = open_for(project, state, &listed, error);
    return json_get_bool(listed, table) ? engine_drop(engine, table, error) : !*error;
}

bool engine_delete_table(const Project *project, const TableState *state, GError **error)
{
    return drop(project, state, state->name, error);
}

/* What croft has under the new name belongs to no asset, or the name would not be free. */
bool engine_rename_table(const Project *project, const TableState *state, const char *new_name,
                         GError **error)
{
    g_autoptr(json_t) listed = NULL;
    g_autoptr(Engine) engine = open_for(project, state, &listed, error);
    if (!engine || !json_get_bool(listed, state->name))
        return !*error;
    return require_own_table(engines_find(project->config->engines, state_engine(state)), listed, new_name,
                             error) &&
           (!json_object_get(listed, new_name) || engine_drop(engine, new_name, error)) &&
           engine_rename(engine, state->name, new_name, error);
}

void engines_drop_copies(const Project *project, States *states, const char *table, Problems *warnings)
{
    const GPtrArray *engines = project->config->engines;
    for (guint i = 0; engines && i < engines->len; i++) {
        const EngineConfig *config = engines->pdata[i];
        g_autofree char *name = copy_state_name(table, config->name);
        g_autoptr(GError) error = NULL;
        if (drop(project, g_hash_table_lookup(states, name), table, &error))
            continue;
        g_autofree char *copy = engine_table_text(config, table);
        Problem *warning = problems_take(warnings, &error);
        problem_fields(warning)->severity = SEVERITY_WARNING;
        problem_effect(warning, "The copy %s is still there.", copy);
    }
}
