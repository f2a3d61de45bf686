#include "validate/type_check.h"

#include "base/cancel.h"
#include "base/embedded.h"
#include "base/file.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

enum {
    TIMEOUT_S = 600,
    POLL_US = 5000
};

/* The compiler reads its own settings, with their comments and `extends`. Ours only add to them. */
static char *base_config(const Project *project, GError **error)
{
    g_autofree char *own = g_build_filename(project->root, "tsconfig.json", NULL);
    if (file_exists(own))
        return g_steal_pointer(&own);
    g_autofree char *standard = g_build_filename(project->scratch, "standard.json", NULL);
    return file_write(standard, embedded_text("templates/init/tsconfig.json"), -1, 0666, error)
               ? g_steal_pointer(&standard)
               : NULL;
}

static void add_file(json_t *files, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    json_array_append_new(files, json_text(path));
}

static json_t *asset_files(const Validation *validation, const Project *project)
{
    json_t *files = json_array();
    FOR_EACH (const Node, node, validation->nodes)
        if (node->asset->code)
            add_file(files, project->root, node->asset->file);
    return files;
}

static bool write_config(const Project *project, json_t *files, const char *path, GError **error)
{
    g_autofree char *types = project_shared_path(project, "types");
    g_auto(GStrv) declarations = folder_list(types);
    FOR_EACH_STRING (name, declarations)
        if (g_str_has_suffix(name, ".d.ts"))
            add_file(files, types, name);

    g_autofree char *base = base_config(project, error);
    if (!base)
        return false;
    g_autoptr(json_t) config =
        json_pack("{s:o, s:O, s:{s:b, s:b, s:b, s:b, s:s}}", "extends", json_text(base), "files", files, //
                  "compilerOptions", "noEmit", true, "skipLibCheck", true, "incremental", false, "composite",
                  false, "rootDir", "/");
    g_autofree char *text = json_print(config);
    return file_write(path, text, -1, 0666, error);
}

/* A project's tsc is a script for Node.js, which Bun can stand in for. */
static GStrv compiler_command(const Project *project, const char *config)
{
    g_autofree char *own = g_build_filename(project->root, "node_modules/typescript/bin/tsc", NULL);
    g_autofree char *program = installed_path(file_exists(own) ? "bun" : "typescript/tsc");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, program);
    if (file_exists(own))
        g_strv_builder_add_many(words, "--no-install", "--no-env-file", "--no-orphans", "--config=/dev/null",
                                own, NULL);
    g_strv_builder_add_many(words, "--project", config, "--pretty", "false", NULL);
    return g_strv_builder_end(words);
}

static bool await_exit(GPid pid, const Cancel *cancel, int *status, GError **error)
{
    int64_t deadline_us = g_get_monotonic_time() + (int64_t)TIMEOUT_S * G_USEC_PER_SEC;
    while (waitpid(pid, status, WNOHANG) == 0) {
        if (cancel_requested(cancel) || g_get_monotonic_time() > deadline_us) {
            kill(pid, SIGKILL);
            waitpid(pid, status, 0);
            if (!cancel_check(cancel, error))
                return false;
            fail(error, PROBLEM_TIMEOUT, "the TypeScript compiler did not finish in %d seconds", TIMEOUT_S);
            return problem_hint(*error, "Narrow `include` in tsconfig.json.");
        }
        g_usleep(POLL_US);
    }
    return cancel_check(cancel, error);
}

/* What the compiler printed. */
static char *compile(const Project *project, const char *config, int *status, GError **error)
{
    g_autofree char *path = g_build_filename(project->scratch, "tsc.txt", NULL);
    g_auto(Fd) output = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (output < 0) {
        fail_errno(error, "write", path);
        return NULL;
    }
    g_auto(GStrv) command = compiler_command(project, config);
    GPid pid = 0;
    if (!g_spawn_async_with_fds(project->root, command, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &pid, -1,
                                output, output, error)) {
        fail_as(error, PROBLEM_INSTALL_INCOMPLETE);
        return NULL;
    }
    g_autofree char *text = NULL;
    if (await_exit(pid, project->cancel, status, error) && !g_file_get_contents(path, &text, NULL, error))
        fail_as(error, PROBLEM_IO_ERROR);
    return text ? g_utf8_make_valid(text, -1) : NULL;
}

static const Node *node_of_file(const GPtrArray *nodes, const char *file)
{
    FOR_EACH (const Node, node, nodes)
        if (g_str_equal(node->asset->file, file))
            return node;
    return NULL;
}

static int number_in(const GMatchInfo *match, const char *group)
{
    g_autofree char *digits = g_match_info_fetch_named(match, group);
    return (int)g_ascii_strtoll(digits, NULL, 10);
}

static void add_error(Validation *validation, const GMatchInfo *match)
{
    g_autofree char *file = g_match_info_fetch_named(match, "file");
    const Node *node = node_of_file(validation->graph->nodes, file);
    if (node && !node_of_file(validation->nodes, file))
        return;
    g_autofree char *code = g_match_info_fetch_named(match, "code");
    g_autofree char *message = g_match_info_fetch_named(match, "message");
    Problem *problem = problems_add(validation->problems, SEVERITY_ERROR, PROBLEM_TYPE_ERROR, "%s", message);
    problem_detail(problem, "typescript", json_text(code));

    if (*file && !g_str_has_prefix(file, ".croft/scratch/")) {
        problem_at(problem, file, number_in(match, "line"), number_in(match, "column"));
        problem_attribute(problem, node ? node->asset->name : NULL, file);
    } else {
        problem_at(problem, "tsconfig.json", 0, 0);
    }
    /* The last of the indented lines gives the root of the matter. */
    g_autofree char *cause = g_match_info_fetch_named(match, "cause");
    if (cause && *cause)
        problem_hint(problem, "%s %s", cause, problem_fields(problem)->hint);
    if (g_str_equal(problem_fields(problem)->file, "tsconfig.json"))
        problem_hint(problem, "Correct tsconfig.json; `croft docs project` shows what it needs.");
}

/* Returns whether the output held any error. */
static bool add_errors(Validation *validation, const char *output)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("^(?:(?<file>\\S.*?)\\((?<line>\\d+),(?<column>\\d+)\\): )?"
                    "error (?<code>TS\\d+): (?<message>.*?)\\.?$(?:\\n +(?<cause>.*))*",
                    G_REGEX_MULTILINE | G_REGEX_NEWLINE_LF, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    bool any = g_regex_match(pattern, output, 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL))
        add_error(validation, match);
    return any;
}

bool type_check(Validation *validation, const Project *project, GError **error)
{
    g_autoptr(json_t) files = asset_files(validation, project);
    if (!json_array_size(files))
        return true;
    g_autofree char *config = g_build_filename(project->scratch, "tsconfig.json", NULL);
    if (!folder_make(project->scratch, error) || !write_config(project, files, config, error))
        return false;
    int status = 0;
    g_autofree char *output = compile(project, config, &status, error);
    if (!output)
        return false;
    if (add_errors(validation, output) || status == 0)
        return true;
    fail(error, PROBLEM_INSTALL_INCOMPLETE, "the TypeScript compiler failed before it could judge the code");
    problem_hint(
        *error,
        "If the project has node_modules/typescript, install it again; otherwise see `croft doctor`.");
    return problem_detail(*error, "output", json_text(output));
}
