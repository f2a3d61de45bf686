/* api_new_test. runtime/testing/draft.ts writes the rows as TypeScript. */
#include "api/test.h"

#include "api/scaffold/template.h"
#include "api/test/builder.h"
#include "duck/quote.h"

enum {
    SAMPLE_ROWS = 5
};

/* The first rows by key, so that those of two inputs have a chance to join. */
static json_t *sample_selects(States *states, Strings tables)
{
    json_t *selects = json_object();
    FOR_EACH_STRING (table, tables) {
        const TableState *state = states_built(states, table);
        if (!state || !state->columns->len)
            continue;
        g_autoptr(GString) list = g_string_new(NULL);
        g_autoptr(GString) order = g_string_new(NULL);
        FOR_EACH (const Column, column, state->columns)
            if (!g_str_equal(column->name, FILE_COLUMN))
                sql_item(list, ", ", "%I", column->name);
        FOR_EACH_STRING (column, state->key)
            sql_item(order, ", ", "%I", column);
        g_autofree char *sql = sql_format("SELECT %s FROM %I ORDER BY %s LIMIT %d", list->str, table,
                                          order->len ? order->str : "rowid", SAMPLE_ROWS);
        json_object_set_new(selects, table, json_text(sql));
    }
    return selects;
}

static json_t *draft(Operation *op, const ProjectSnapshot *snapshot, const Asset *asset, GError **error)
{
    g_auto(GStrv) tables = asset_tables_read(asset);
    g_autoptr(Worker) worker = worker_start(op->project->root, error);
    if (!worker)
        return NULL;
    g_autoptr(Builder) builder = builder_new(op->project, snapshot, worker, STRINGS(tables));
    worker_send(worker,
                json_pack("{s:s, s:s, s:s, s:o}", "type", "start", "job", "draft", "asset", asset->name,
                          "samples", sample_selects(snapshot->facts.states, STRINGS(tables))));
    for (json_t *next; (next = worker_await(worker, G_MAXINT, op->cancel, error));) {
        g_autoptr(json_t) message = next;
        if (builder_take(builder, message))
            continue;
        if (json_get_text(message, "expected"))
            return g_steal_pointer(&message);
        *error = worker_problem(json_object_get(message, "problem"));
        return NULL;
    }
    if (!*error)
        fail(error, PROBLEM_ASSET_CODE_ERROR, "the process that copied the rows %s", worker_ending(worker));
    return NULL;
}

static char *test_text(const Project *project, const Asset *asset, const json_t *drafted)
{
    const char *unbuilt = json_get_text(drafted, "unbuilt");
    g_autofree char *inputs = secrets_redact_value(project->secrets, json_get_text(drafted, "inputs"));
    g_autofree char *expected = secrets_redact_value(project->secrets, json_get_text(drafted, "expected"));
    return template_fill(
        "templates/new/test.txt",
        WORDS(
            "name", asset->name, "inputs", inputs, "expected", expected, //
            "reminder",
            json_get_int(drafted, "rows")
                ? "// These rows were copied from real tables. Read them before you commit this file.\n"
                : "", //
            "http",
            g_strcmp0(unbuilt, "REQUEST_NOT_ANSWERED") == 0
                ? "    // Answer as the API would: `request` has the method, url, headers and body.\n    http: (request) => undefined,\n"
                : "", //
            "advice", unbuilt ? "  // List the rows that it should make.\n" : ""));
}

const NewTestResult *api_new_test(Operation *op, const char *asset, GError **error)
{
    const ProjectSnapshot *snapshot = snapshot_to_read(op, error);
    const Node *node = snapshot ? builder_require(snapshot->graph, asset, error) : NULL;
    g_autoptr(json_t) drafted = node ? draft(op, snapshot, node->asset, error) : NULL;
    if (!drafted)
        return NULL;
    NewTestResult *result = OPERATION_RESULT(op, NewTestResult);
    *result = (NewTestResult){OPERATION_OWN(op, g_strdup_printf("tests/%s.test.ts", asset), g_free),
                              json_get_int(drafted, "rows"), json_get_text(drafted, "unbuilt") != NULL};
    g_autofree char *text = test_text(op->project, node->asset, drafted);
    g_autofree char *path = g_build_filename(op->project->root, result->file, NULL);
    bool created = false;
    if (!template_write(path, text, 0666, &created, error))
        return NULL;
    if (!created) {
        fail(error, PROBLEM_NAME_CONFLICT, "%s is there already", result->file);
        problem_hint(*error, "Add a test to that file, or move it away first.");
        return NULL;
    }
    if (result->rows)
        problem_at(problems_add(op->problems, SEVERITY_INFO, PROBLEM_REAL_ROWS_COPIED,
                                "the test holds rows of real tables"),
                   result->file, 0, 0);
    operation_set(op, "asset", json_text(asset));
    operation_set(op, "file", json_text(result->file));
    operation_set(op, "template", json_string("test"));
    operation_set(op, "rows", json_integer(result->rows));
    operation_next(op, "run it", "croft test %s", asset);
    return result;
}
