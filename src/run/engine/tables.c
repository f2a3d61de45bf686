#include "run/engine/tables.h"

#define STAGED_PREFIX "_croft_new_"
#define PREVIEW_PREFIX "_croft_preview_"

enum {
    WRITES_PER_MAINTENANCE = 10 /* each leaves a snapshot, and a few small files */
};

char *staged_table_name(const char *table)
{
    return g_strconcat(STAGED_PREFIX, table, NULL);
}

char *preview_table_name(const char *asset, const char *table)
{
    return g_str_equal(asset, table) ? g_strconcat(PREVIEW_PREFIX, asset, NULL)
                                     : g_strconcat(PREVIEW_PREFIX, "_", table, "_for_", asset, NULL);
}

char *copy_state_name(const char *table, const char *engine)
{
    return g_strjoin("@", table, engine, NULL);
}

bool require_own_table(const EngineConfig *config, const json_t *listed, const char *table, GError **error)
{
    if (!json_is_false(json_object_get(listed, table)))
        return true;
    g_autofree char *name = engine_table_text(config, table);
    fail(error, PROBLEM_OUT_OF_BAND_CHANGE, "another program made the table %s, and croft needs its name",
         name);
    problem_effect(*error, "The table was not touched.");
    return problem_hint(
        *error, "Give the asset `%s` or that table another name, or the engine a `schema` of its own.",
        table);
}

bool require_still_own(Engine *engine, const EngineConfig *config, const char *table, GError **error)
{
    g_autoptr(json_t) listed = engine_list(engine, error);
    return listed && require_own_table(config, listed, table, error);
}

bool has_temporary_tables(json_t *listed)
{
    FOR_EACH_MEMBER (table, own, listed)
        if (json_is_true(own) && *table == '_')
            return true;
    return false;
}

/* The lock that is held while the table is in use. NULL if someone has it, or the table is another step's to
 * drop.
 */
static Lock *try_owner(const Project *project, const Graph *graph, const EngineConfig *config,
                       const char *table, GError **error)
{
    if (g_str_has_prefix(table, PREVIEW_PREFIX)) {
        g_autofree char *path = project_state_path(project, PREVIEW_LOCK);
        return lock_try(path, true, error);
    }
    const char *name = g_str_has_prefix(table, STAGED_PREFIX) ? table + strlen(STAGED_PREFIX) : NULL;
    const Node *node = name ? graph_find(graph, name) : NULL;
    if (!name || strchr(name, '/') || (node && node->asset->engine == config))
        return NULL;
    g_autofree char *copy = copy_state_name(name, config->name);
    return project_try_asset(project, copy, error);
}

bool drop_leftovers(const Step *step, Engine *engine, json_t *listed, GError **error)
{
    const Asset *asset = step->asset;
    g_autofree char *staged = staged_table_name(asset->name);
    FOR_EACH_MEMBER (table, own, listed) {
        g_autoptr(Lock) lock = json_is_true(own)
                                   ? try_owner(step->project, step->run->graph, asset->engine, table, error)
                                   : NULL;
        if (*error || ((lock || g_str_equal(table, staged)) && !engine_drop(engine, table, error)))
            return false;
    }
    return true;
}

bool maintain_if_due(Step *step, Engine *engine, const char *table, int64_t *writes, GError **error)
{
    if (*writes < WRITES_PER_MAINTENANCE)
        return true;
    *writes = 0;
    if (engine_maintain(engine, table, step->project->config->keep_changes_us, error) ||
        !problem_is(*error, PROBLEM_QUERY_FAILED))
        return !*error;
    Problem *warning = problems_take(step->result.problems, error);
    problem_fields(warning)->severity = SEVERITY_WARNING;
    problem_reword(warning, "the files of `%s` could not be tidied: %s", table, warning->message);
    problem_effect(warning, "Its rows are right. Old snapshots and small files stay until the next try.");
    problem_at(warning, NULL, 0, 0);
    return true;
}
