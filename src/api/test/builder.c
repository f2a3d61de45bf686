#include "api/test/builder.h"

#include "api/test/fixture.h"
#include "base/file.h"
#include "duck/quote.h"
#include "project/code_asset.h"
#include "project/sandbox.h"
#include "run/host/code_query.h"
#include "run/run.h"
#include "validate/validation.h"

struct Builder {
    Project *project;
    const ProjectSnapshot *snapshot;
    Worker *worker;
    GStrv readable;
    GThreadPool *thread;
    GHashTable *validations; /* by Node: for the columns of what it reads */
    int paths;
};

static char *new_path(Builder *builder)
{
    return g_strdup_printf("%s/test%d", builder->project->scratch, ++builder->paths);
}

const Node *builder_require(const Graph *graph, const char *name, GError **error)
{
    const Node *node = graph_require(graph, name, error);
    if (!node)
        return NULL;
    const Asset *asset = node->asset;
    if (asset_is_broken(asset)) {
        *error = g_error_copy(problems_first_error(asset->problems));
    } else if (asset->kind == ASSET_PUBLISH || asset->engine || asset->uses_s3 ||
               (asset->code && asset->code->database)) {
        fail(error, PROBLEM_USAGE_ERROR, "a test cannot build `%s`, which works with another system", name);
        problem_hint(*error,
                     asset->kind == ASSET_PUBLISH ? "Test its input." : "Test the assets that read it.");
    }
    return *error ? NULL : node;
}

static const Validation *validation_of(Builder *builder, const Node *node, GError **error)
{
    Validation *validation = g_hash_table_lookup(builder->validations, node);
    if (validation)
        return validation;
    ValidationScope scope = {.selectors.include = WORDS(node->asset->file)};
    validation = validation_new(builder->project, &builder->snapshot->facts, &scope, error);
    if (validation)
        g_hash_table_insert(builder->validations, (gpointer)node, validation);
    return validation;
}

static bool require_read(const Asset *asset, Strings tables, json_t *given, GError **error)
{
    FOR_EACH_MEMBER (name, names, given) {
        if (strings_contain(tables, name))
            continue;
        g_autofree char *listed = strings_join(tables, ", ");
        fail(error, PROBLEM_UNDECLARED_INPUT, "`%s` does not read `%s`", asset->name, name);
        problem_hint(*error, "It reads %s.", *listed ? listed : "no table");
        return problem_suggest(*error, name, tables);
    }
    return true;
}

/* The question has `given`, the names of the columns by input. The answer has a fixture for each table. */
static json_t *make_fixtures(Builder *builder, const Node *node, const json_t *question, GError **error)
{
    json_t *given = json_object_get(question, "given");
    g_auto(GStrv) tables = asset_tables_read(node->asset);
    const Validation *validation =
        require_read(node->asset, STRINGS(tables), given, error) ? validation_of(builder, node, error) : NULL;
    if (!validation)
        return NULL;
    g_autoptr(json_t) fixtures = json_object();
    FOR_EACH_STRING (table, tables) {
        const Columns *columns = g_hash_table_lookup(validation->columns, table);
        g_auto(GStrv) names = json_get_strings(given, table);
        if (!columns && !names[0]) {
            fail(error, PROBLEM_INPUT_NOT_BUILT,
                 "the columns of `%s` are not known, and the test gives it no row", table);
            problem_hint(*error, "Give it a row, or use `croft validate --save` where it has been run.");
            return NULL;
        }
        g_autofree char *path = new_path(builder);
        if (json_object_set_new(fixtures, table, fixture_new(path, table, columns, STRINGS(names), error)) !=
            0)
            return NULL;
    }
    return g_steal_pointer(&fixtures);
}

/* Only a transform that follows an input goes by its key. So for SQL, a test need give no more than it reads.
 */
static bool load_inputs(Builder *builder, Sandbox *sandbox, const Node *node, json_t *fixtures,
                        GError **error)
{
    const Asset *asset = node->asset;
    const Facts *facts = &builder->snapshot->facts;
    const Validation *validation = validation_of(builder, node, error);
    FOR_EACH_MEMBER (table, fixture, validation ? fixtures : NULL) {
        const Node *maker = graph_find(facts->graph, table);
        bool keyed = maker && asset->kind == ASSET_TRANSFORM && asset->incremental &&
                     code_may_follow(asset->code, table);
        Strings key = keyed ? asset_key(maker->asset, states_built(facts->states, table)) : NULL;
        if (!fixture_load(sandbox, fixture, table, g_hash_table_lookup(validation->columns, table), key,
                          error))
            return false;
    }
    return validation != NULL;
}

static bool agree(Observer *observer, const Impact *impact)
{
    (void)observer;
    (void)impact;
    return true;
}

static bool run_asset(Sandbox *sandbox, const Facts *real, const Node *node, const char *relay,
                      GError **error)
{
    g_autoptr(States) states = warehouse_states(sandbox->warehouse, error);
    if (!states)
        return false;
    Facts facts = {real->graph, states, real->timezone, .now_us = real->now_us};
    g_autoptr(Plan) plan = plan_new_empty();
    g_ptr_array_add(plan->items, g_memdup2(&(PlanItem){node, .named = true}, sizeof(PlanItem)));
    Target target = target_live(sandbox);
    target.relay = relay;
    g_auto(Consent) consent = {&(Observer){.ask = agree}, .cancel = sandbox->cancel};
    g_autoptr(Run) run =
        run_plan(sandbox, &facts, plan, &target, &(RunOptions){.max_requests = -1}, &consent, "test");
    const Problem *failure = problems_first_error(run->problems);
    if (!failure)
        return true;
    *error = g_error_copy(failure);
    if (strstr(problem_fields(*error)->hint, "`croft logs"))
        problem_hint(*error, "Correct the code or the test.");
    return false;
}

static json_t *answer_query(const Project *project, const char *folder, Strings tables,
                            const json_t *question, GError **error)
{
    g_autoptr(Session) session =
        folder_make(folder, error) ? session_open(project->warehouse, ACCESS_READ, error) : NULL;
    g_autoptr(CodeQueries) queries = code_queries_new(project->library, tables, folder);
    return session ? code_query_answer(queries, session->db, question, error) : NULL;
}

static json_t *read_result(Builder *builder, const Sandbox *sandbox, const Asset *asset, GError **error)
{
    g_autoptr(States) states = warehouse_states(sandbox->warehouse, error);
    if (!states)
        return NULL;
    const TableState *state = states_built(states, asset->name);
    g_autoptr(GString) order = g_string_new(NULL);
    FOR_EACH_STRING (column, asset->key)
        sql_item(order, ", ", "%I", column);
    g_autofree char *sql = state && state->columns->len
                               ? sql_format("SELECT COLUMNS(lambda name: name NOT IN ('" STAMP_COLUMN
                                            "', '" FILE_COLUMN "')) FROM %I ORDER BY %s",
                                            asset->name, order->len ? order->str : "rowid")
                               : g_strdup("SELECT 1 WHERE false");
    g_autoptr(json_t) question = json_pack("{s:s}", "sql", sql);
    g_autofree char *folder = new_path(builder);
    return answer_query(sandbox, folder, WORDS(asset->name), question, error);
}

/* That of a failed build, which the worker prints among what the test itself does. */
static void pass_on_log(const Builder *builder, const Sandbox *sandbox, const Asset *asset)
{
    g_autofree char *path = project_asset_path(sandbox, ASSET_PATH_LOG, asset->name);
    g_autofree char *log = NULL;
    if (asset->kind != ASSET_SQL && g_file_get_contents(path, &log, NULL, NULL))
        worker_send(builder->worker, json_pack("{s:s, s:o}", "type", "log", "text", json_text(log)));
}

static json_t *build(Builder *builder, const Node *node, const json_t *question, GError **error)
{
    g_autoptr(json_t) secrets = json_object();
    FOR_EACH_STRING (name, node->asset->secrets) {
        const char *given = json_get_text(json_object_get(question, "secrets"), name);
        json_object_set_new(secrets, name, json_text(given ? given : "secret-of-a-test"));
    }
    g_autofree char *folder = new_path(builder);
    g_autoptr(Sandbox) sandbox = sandbox_open(builder->project, folder, secrets, error);
    bool built = sandbox &&
                 load_inputs(builder, sandbox, node, json_object_get(question, "fixtures"), error) &&
                 run_asset(sandbox, &builder->snapshot->facts, node, json_get_text(question, "relay"), error);
    if (sandbox && !built)
        pass_on_log(builder, sandbox, node->asset);
    return built ? read_result(builder, sandbox, node->asset, error) : NULL;
}

static json_t *secret_names(const Builder *builder)
{
    g_auto(GStrv) names = secrets_file_names(builder->project->secrets);
    FOR_EACH (const Asset, asset, builder->snapshot->graph->assets)
        FOR_EACH_STRING (name, asset->secrets)
            strings_add(&names, name);
    return json_from_strings(STRINGS(names));
}

static json_t *answer_of(Builder *builder, const json_t *question, GError **error)
{
    const char *type = json_get_text(question, "type");
    if (g_str_equal(type, "secrets"))
        return secret_names(builder);
    if (g_str_equal(type, "query")) {
        g_autofree char *folder = new_path(builder);
        return answer_query(builder->project, folder, STRINGS(builder->readable), question, error);
    }
    const Node *node = builder_require(builder->snapshot->graph, json_get_text(question, "asset"), error);
    return node ? (g_str_equal(type, "build") ? build : make_fixtures)(builder, node, question, error) : NULL;
}

static void answer(gpointer task, gpointer data)
{
    Builder *builder = data;
    g_autoptr(json_t) question = task;
    g_autoptr(GError) error = NULL;
    json_t *value = answer_of(builder, question, &error);
    if (value)
        worker_answer(builder->worker, question, value);
    else
        worker_refuse(builder->worker, question, error);
}

Builder *builder_new(Project *project, const ProjectSnapshot *snapshot, Worker *worker, Strings readable)
{
    Builder *builder = g_new(Builder, 1);
    *builder =
        (Builder){project,
                  snapshot,
                  worker,
                  strings_copy(readable),
                  g_thread_pool_new(answer, builder, 1, TRUE, NULL),
                  .validations = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)validation_free)};
    return builder;
}

void builder_free(Builder *builder)
{
    g_thread_pool_free(builder->thread, FALSE, TRUE);
    g_hash_table_unref(builder->validations);
    g_strfreev(builder->readable);
    g_free(builder);
}

bool builder_take(Builder *builder, json_t *message)
{
    return strings_contain(WORDS("secrets", "query", "fixtures", "build"), json_get_text(message, "type")) &&
           g_thread_pool_push(builder->thread, json_incref(message), NULL);
}
