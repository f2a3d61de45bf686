#include "api/operation.h"

#include "base/clock.h"
#include "base/units.h"

typedef struct {
    void *value;
    GDestroyNotify release;
} Owned;

Operation *operation_new(const ProjectAddress *address, const Cancel *cancel, Observer *observer)
{
    static const Observer nobody = {0};
    Operation *op = g_new(Operation, 1);
    *op = (Operation){
        .data = json_object(),
        .problems = problems_new(),
        .next = json_array(),
        .wants_data = true,
        .folder = g_strdup(address->folder),
        .environment = g_strdup(address->environment),
        .cancel = cancel,
        .consent = {.observer = observer ? observer : (Observer *)&nobody, .cancel = cancel},
        .owned = g_array_new(FALSE, FALSE, sizeof(Owned)),
        .started_us = g_get_monotonic_time(),
    };
    return op;
}

static void release(Operation *op, void (*release_project)(Project *))
{
    for (guint i = op->owned->len; i-- > 0;) {
        const Owned *owned = &g_array_index(op->owned, Owned, i);
        owned->release(owned->value);
    }
    g_array_unref(op->owned);
    if (!op->borrowed)
        g_clear_pointer(&op->project, release_project);
    g_clear_pointer(&op->zone, g_time_zone_unref);
    consent_clear(&op->consent);
    json_decref(op->request);
    json_decref(op->confirmation);
    json_decref(op->next);
    json_decref(op->data);
    g_ptr_array_unref(op->problems);
    g_free(op->environment);
    g_free(op->folder);
    g_free(op);
}

void operation_free(Operation *op)
{
    release(op, project_close);
}

void operation_abandon(Operation *op)
{
    release(op, project_abandon);
}

Project *operation_project(Operation *op, ProjectUse use, GError **error)
{
    if (op->project)
        return op->project;
    if (!clock_check(error))
        return NULL;
    Observer *observer = op->consent.observer;
    WaitPolicy policy = {.cancel = op->cancel, .notice = observer->waiting, .listener = observer};
    op->project = project_open(&(ProjectAddress){op->folder, op->environment}, use, &policy, error);
    if (op->project)
        op->zone = g_time_zone_new_identifier(op->project->config->timezone);
    if (op->project && observer->opened)
        observer->opened(observer, op->project);
    return op->project;
}

void *operation_own(Operation *op, void *value, GDestroyNotify release_value)
{
    if (value)
        g_array_append_vals(op->owned, &(Owned){value, release_value}, 1);
    return value;
}

void operation_set(Operation *op, const char *name, json_t *value)
{
    json_object_set_new(op->data, name, value);
}

char *operation_advice(const Operation *op, const char *text)
{
    if (!op->environment || !op->project)
        return g_strdup(text);
    g_auto(GStrv) parts = g_strsplit(text, "`", -1);
    for (char **part = parts; *part; part++) {
        const char *command = g_str_has_prefix(*part, "croft ") ? *part + strlen("croft ") : "";
        if (!g_ascii_islower(*command) || g_str_has_prefix(command, "docs") ||
            g_str_has_prefix(command, "help"))
            continue;
        g_autofree char *advice = g_strdup_printf("croft --env %s %s", op->environment, command);
        string_set(part, advice);
    }
    return g_strjoinv("`", parts);
}

void operation_next(Operation *op, const char *reason, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *plain = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *command = operation_advice(op, plain);
    json_array_append_new(
        op->next, json_pack("{s:o, s:o}", "command", json_text(command), "reason", json_text(reason)));
}

static void issue_token(Operation *op)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) issued =
        consent_issue(&op->consent, op->project->ledger, op->request, op->problems, &error);
    if (error)
        problems_take(op->problems, &error);
    if (!issued)
        return;
    const char *token = json_get_text(issued, "token");
    g_autofree char *confirm = operation_advice(op, "croft confirm ");
    op->confirmation =
        json_pack("{s:s, s:o, s:s+, s:O}", "token", token, "expiresAt",
                  time_to_json(json_get_int(issued, "expiresUs"), op->project->config->timezone), "command",
                  confirm, token, "impact", json_object_get(issued, "impact"));
}

static void take_store_problems(Operation *op)
{
    warehouse_take_problems(op->project->warehouse, op->problems);
    FOR_EACH (const Problem, problem, op->problems)
        if (problem_is(problem, PROBLEM_LEDGER_RESET))
            return;
    if (ledger_was_reset(op->project->ledger))
        problems_add(op->problems, SEVERITY_WARNING, PROBLEM_LEDGER_RESET,
                     ".croft/ledger.sqlite was damaged, and the history of runs starts anew");
}

ExitStatus operation_finish(Operation *op, GError **error)
{
    if (op->project) {
        if (op->project->use == PROJECT_TO_WRITE)
            project_update_replicas(op->project, op->problems);
        take_store_problems(op);
    }
    if (*error)
        problems_take(op->problems, error);
    if (op->project)
        issue_token(op);
    FOR_EACH (Problem, problem, op->problems) {
        g_autofree char *hint = operation_advice(op, problem_fields(problem)->hint);
        string_set(&problem_fields(problem)->hint, hint);
    }
    return operation_exit(op);
}

ExitStatus operation_exit(const Operation *op)
{
    ExitStatus status = problems_exit(op->problems);
    if (status == EXIT_DONE && op->confirmation)
        return EXIT_PERSON;
    return status == EXIT_DONE ? op->exit : status;
}

char *operation_root(const Operation *op)
{
    g_autoptr(GError) none = NULL;
    return op->project ? g_strdup(op->project->root) : config_find_root(op->folder, &none);
}

char *operation_timezone(const Operation *op)
{
    if (op->project)
        return g_strdup(op->project->config->timezone);
    g_autofree char *root = operation_root(op);
    g_autoptr(GError) none = NULL;
    g_autoptr(Config) config = root ? config_load(root, op->environment, &none) : NULL;
    return g_strdup(config ? config->timezone : "UTC");
}
