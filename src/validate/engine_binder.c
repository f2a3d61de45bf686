#include "validate/engine_binder.h"

#include "project/sql_asset.h"

enum {
    PATIENCE_MS = 60 * 1000
};

struct EngineBinder {
    const Project *project;
    GHashTable *columns;
    GHashTable *engines; /* by EngineConfig */
    GHashTable *outages; /* by EngineConfig: the Problem for which it is not asked again */
};

EngineBinder *engine_binder_new(const Project *project, GHashTable *columns)
{
    EngineBinder binder = {project, columns,
                           g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)engine_close),
                           g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_error_free)};
    return g_memdup2(&binder, sizeof binder);
}

void engine_binder_free(EngineBinder *binder)
{
    g_hash_table_unref(binder->engines);
    g_hash_table_unref(binder->outages);
    g_free(binder);
}

static Engine *engine_of(EngineBinder *binder, const EngineConfig *config, GError **error)
{
    const Problem *outage = g_hash_table_lookup(binder->outages, config);
    if (outage) {
        *error = g_error_copy(outage);
        return NULL;
    }
    Engine *engine = g_hash_table_lookup(binder->engines, config);
    if (!engine && (engine = project_engine(binder->project,
                                            (EngineSettings){config, .timeout_ms = PATIENCE_MS}, error)))
        g_hash_table_insert(binder->engines, (gpointer)config, engine);
    return engine;
}

/* A project is often checked where its cluster is not, as in CI. */
static bool excuse_outage(EngineBinder *binder, const Asset *asset, Problem *problem)
{
    if (!problem_is(problem, PROBLEM_ENGINE_UNAVAILABLE) && !problem_is(problem, PROBLEM_SECRET_MISSING) &&
        !problem_is(problem, PROBLEM_TIMEOUT))
        return false;
    g_hash_table_insert(binder->outages, (gpointer)asset->engine, g_error_copy(problem));
    g_autofree char *hint = g_strdup(problem_fields(problem)->hint);
    problem_recode(problem, PROBLEM_ENGINE_UNAVAILABLE);
    problem_hint(problem, "%s", hint);
    problem_reword(problem, "the SQL of `%s` was not checked: %s", asset->name, problem->message);
    problem_at(problem, asset->file, 0, 0);
    problem_fields(problem)->severity = SEVERITY_WARNING;
    return false;
}

static GHashTable *shapes_of(const EngineBinder *binder, Strings tables)
{
    GHashTable *shapes = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH_STRING (table, tables)
        g_hash_table_insert(shapes, (gpointer)table, g_hash_table_lookup(binder->columns, table));
    return shapes;
}

Columns *engine_binder_select(EngineBinder *binder, const Asset *asset, Problems *problems)
{
    g_autoptr(GError) fault = NULL;
    g_autoptr(GHashTable) shapes = shapes_of(binder, STRINGS(asset->inputs));
    Engine *engine = engine_of(binder, asset->engine, &fault);
    g_autoptr(EngineSelect) select =
        engine ? engine_bind(engine, asset->sql->source, &(EngineScope){.shapes = shapes}, &fault) : NULL;
    if (select)
        return g_ptr_array_ref(select->columns);
    engine_asset_explain(asset, engine, shapes, fault);
    excuse_outage(binder, asset, fault);
    problems_take(problems, &fault);
    return NULL;
}

bool engine_binder_check(EngineBinder *binder, const Asset *asset, const Check *check, GError **error)
{
    g_autoptr(GHashTable) shapes = shapes_of(binder, STRINGS(check->tables));
    Columns *own = g_hash_table_lookup(binder->columns, asset->name);
    g_hash_table_insert(shapes, asset->name, own);
    Engine *engine = engine_of(binder, asset->engine, error);
    return (engine && engine_check_bind(engine, &(EngineTable){asset->name, .columns = own},
                                        &(EngineScope){.shapes = shapes}, check, error)) ||
           excuse_outage(binder, asset, *error);
}
