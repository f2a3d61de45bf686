#include "api/test.h"

#include "api/test/builder.h"
#include "base/file.h"
#include "project/discovery.h"
#include "validate/row_types.h"

#define TEST_TIMEOUT_MS "30000"

enum {
    MOST_PRINTED_BYTES = 1 << 20
};

static bool names_any(const Project *project, const char *file, const Graph *graph, const bool *assets)
{
    g_autofree char *path = g_build_filename(project->root, file, NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return false;
    g_auto(GStrv) quoted = g_strsplit_set(text, "\"'`", -1);
    FOR_EACH_STRING (word, quoted)
        if (graph_find(graph, word) && assets[graph_find(graph, word)->index])
            return true;
    return false;
}

static bool add_named(const Project *project, const Graph *graph, const GPtrArray *files, const char *name,
                      GStrv *words, GError **error)
{
    g_autoptr(GError) no_selector = NULL;
    g_autofree bool *assets = *name ? selectors_match(graph, WORDS(name), &no_selector) : NULL;
    g_auto(GStrv) stems = NULL;
    bool any = !*name;
    FOR_EACH (const AssetFile, found, files) {
        g_autofree char *word = g_strconcat("./", found->file, NULL);
        g_autofree char *stem = g_strndup(found->name, strlen(found->name) - strlen(".test"));
        strings_add(&stems, stem);
        if (strstr(word, name) || (assets && names_any(project, found->file, graph, assets))) {
            strings_add(words, word);
            any = true;
        }
    }
    if (any)
        return true;
    fail(error, PROBLEM_USAGE_ERROR, "no test file has `%s` in its path, or builds such an asset", name);
    problem_hint(*error,
                 "Tests are the files *.test.ts in tests/ and assets/; `croft new test ASSET` starts one.");
    return problem_suggest(*error, name, STRINGS(stems));
}

/* NULL also when there is none. */
static GStrv choose_files(const Project *project, const Graph *graph, const GPtrArray *found,
                          const Selectors *selectors, GError **error)
{
    g_auto(GStrv) named = NULL;
    g_auto(GStrv) excluded = NULL;
    Strings names = strings_count(selectors->include) ? selectors->include : WORDS("");
    FOR_EACH_STRING (name, names)
        if (!add_named(project, graph, found, name, &named, error))
            return NULL;
    FOR_EACH_STRING (name, selectors->exclude)
        if (!add_named(project, graph, found, name, &excluded, error))
            return NULL;
    GStrv files = NULL;
    FOR_EACH_STRING (file, named)
        if (!strings_contain(STRINGS(excluded), file))
            strings_add(&files, file);
    if (named && !files) {
        fail(error, PROBLEM_USAGE_ERROR, "--exclude leaves no test to run");
        problem_hint(*error,
                     "It leaves out each file that has the name in its path, or builds such an asset.");
    }
    return files;
}

/* Returns how the worker ended. `output` gets Bun's own, and `printed` that of the tests. */
static const char *listen_to(Operation *op, const ProjectSnapshot *snapshot, Worker *worker, GString *output,
                             GString *printed, GError **error)
{
    g_autoptr(Builder) builder = builder_new(op->project, snapshot, worker, NULL);
    while (!worker_ending(worker)) {
        g_autoptr(json_t) message = worker_wait(worker, output);
        if (message && !builder_take(builder, message) && printed->len < MOST_PRINTED_BYTES)
            g_string_append(printed, json_get_text(message, "text") ? json_get_text(message, "text") : "");
        g_string_truncate(output, MOST_PRINTED_BYTES);
        if (cancel_requested(op->cancel))
            worker_kill(worker);
    }
    return cancel_check(op->cancel, error) ? worker_ending(worker) : NULL;
}

static bool run_tests(Operation *op, const ProjectSnapshot *snapshot, Strings files, TestResult *result,
                      GError **error)
{
    g_autofree char *report = g_build_filename(op->project->scratch, "report.xml", NULL);
    g_auto(GStrv) words =
        strings_copy(WORDS("--timeout", TEST_TIMEOUT_MS, "--reporter=junit", "--reporter-outfile", report));
    FOR_EACH_STRING (file, files)
        strings_add(&words, file);
    g_autoptr(Worker) worker = worker_start_tests(op->project->root, STRINGS(words), error);
    duck_warm_up(op->project->duck);
    g_autoptr(GString) output = g_string_new(NULL);
    GString *printed = g_string_new(NULL);
    const char *ending = worker ? listen_to(op, snapshot, worker, output, printed, error) : NULL;
    result->printed = OPERATION_OWN(op, g_string_free(printed, FALSE), g_free);
    if (!ending || (file_exists(report) && !test_report_read(report, &result->counts, op->problems, error)))
        return false;
    bool ended_well = g_str_equal(ending, "exited with status 0");
    if (result->counts.failed || (ended_well && file_exists(report)))
        return true;
    fail(error, PROBLEM_TEST_FAILED, "the process that ran the tests %s before they were done", ending);
    problem_hint(*error, "A test must not end its process.");
    return problem_detail(*error, "output", json_text(output->str));
}

const TestResult *api_test(Operation *op, const TestRequest *request, GError **error)
{
    const ProjectSnapshot *snapshot = snapshot_to_read(op, error);
    g_autoptr(GPtrArray) found = snapshot ? test_files_find(op->project->root, error) : NULL;
    if (!found)
        return NULL;
    g_auto(GStrv) files = choose_files(op->project, snapshot->graph, found, &request->selectors, error);
    if (*error)
        return NULL;
    g_autoptr(GError) only_for_editors = NULL;
    row_types_install(op->project, &only_for_editors);

    TestResult *result = OPERATION_RESULT(op, TestResult);
    result->files = strings_count(STRINGS(files));
    if (!files)
        operation_next(op, "start a test from real rows", "croft new test ASSET");
    bool ran = !files || run_tests(op, snapshot, STRINGS(files), result, error);
    operation_set(op, "passed", json_integer(result->counts.passed));
    operation_set(op, "failed", json_integer(result->counts.failed));
    operation_set(op, "skipped", json_integer(result->counts.skipped));
    if (result->printed && *result->printed)
        operation_set(op, "printed", json_text(result->printed));
    return ran ? result : NULL;
}
