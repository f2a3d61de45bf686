#include "schedule/alert_body.h"

#include "base/words.h"

enum {
    MOST_TOLD = 10
};

/* Otherwise a server's error message could ring a whole channel, or pose as a link. */
static json_t *escaped(const Project *project, const char *text)
{
    g_autofree char *redacted = secrets_redact(project->secrets, text);
    g_autoptr(GString) safe = g_string_new(redacted);
    g_string_replace(safe, "&", "&amp;", 0);
    g_string_replace(safe, "<", "&lt;", 0);
    g_string_replace(safe, ">", "&gt;", 0);
    return json_text(safe->str);
}

/* Takes `problems` and `next`. */
static json_t *body_new(const Project *project, const char *news, ExitStatus exit, json_t *problems,
                        json_t *next, const json_t *data)
{
    g_autofree char *name = g_path_get_basename(project->root);
    g_autofree char *text = g_strdup_printf("%s: %s", name, news);
    json_t *steps = json_object_get(data, "steps");
    g_autoptr(json_t) details =
        json_pack("{s:o, s:o, s:{s:O?, s:o}}", "problems", problems, "next", next, "data", "runId",
                  json_object_get(data, "runId"), "steps", steps ? json_incref(steps) : json_array());
    json_t *body = json_pack("{s:o, s:o, s:b, s:i}", "project", json_text(name), "text",
                             escaped(project, text), "ok", exit == EXIT_DONE, "exit", exit);
    json_object_update_new(body, secrets_redact_json(project->secrets, details));
    return body;
}

static void tell(GString *text, const Problem *problem)
{
    const ProblemFields *fields = problem_fields(problem);
    if (!fields->asset)
        text_item(text, "\n\n", "schedules cannot run");
    else
        text_item(text, "\n\n", "%s %s", fields->asset,
                  problem_is(problem, PROBLEM_OVERDUE) ? "is overdue"
                  : fields->exit == EXIT_PERSON        ? "needs a person"
                                                       : "is failing");
    g_string_append_printf(text, "\n%s: %s\n%s", problem_code(problem), problem->message, fields->hint);
    if (fields->file && fields->line)
        g_string_append_printf(text, "\nAt %s:%d", fields->file, fields->line);
}

static void suggest_next(json_t *next, const Problem *problem)
{
    const ProblemFields *fields = problem_fields(problem);
    if (!fields->asset || problem_is(problem, PROBLEM_OVERDUE))
        return;
    bool asks = fields->exit == EXIT_PERSON;
    json_array_append_new(next, json_pack("{s:o, s:s}", "command",
                                          json_sprintf("croft %s %s", asks ? "run" : "logs", fields->asset),
                                          "reason", asks ? "be asked again" : "see how it failed"));
}

json_t *alert_body_of_troubles(const Project *project, const Problems *troubles, const json_t *data)
{
    g_autoptr(GString) text = g_string_new(NULL);
    json_t *problems = json_array();
    json_t *next = json_array();
    FOR_EACH (const Problem, problem, troubles) {
        json_array_append_new(problems, problem_to_json(problem));
        if (problem_index < MOST_TOLD) {
            tell(text, problem);
            suggest_next(next, problem);
        }
    }
    if (troubles->len > MOST_TOLD)
        text_item(text, "\n\n", "And %u more: see `croft status`.", troubles->len - MOST_TOLD);
    json_array_append_new(
        next, json_pack("{s:s, s:s}", "command", "croft status", "reason", "see how things stand"));
    /* Being overdue is no error, but it fails `status --check`. */
    ExitStatus exit = problems_exit(troubles);
    return body_new(project, text->str, exit == EXIT_DONE ? EXIT_FAILED : exit, problems, next, data);
}

json_t *alert_body_of_recovery(const Project *project, Strings assets, const json_t *data)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH_STRING (asset, assets)
        text_item(text, "; ", "%s%s", asset, *asset ? " has recovered" : "schedules run again");
    return body_new(project, text->str, EXIT_DONE, json_array(), json_array(), data);
}
