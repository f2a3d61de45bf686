#include "cli/tools/advice.h"

#include "cli/tools/tool.h"

/* How a command line can be followed. */
typedef enum {
    FOLLOW_WITH_TOOL,
    FOLLOW_BY_WRITING, /* `croft new` */
    FOLLOW_BY_ASKING,
} WayToFollow;

static WayToFollow way_to_follow(const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    Strings rest = STRINGS(words + 1);
    rest += g_strcmp0(rest[0], "--env") == 0 && rest[1] ? 2 : 0;
    const Tool *tool = rest[0] ? tool_find(rest[0]) : NULL;
    if (!tool)
        return g_strcmp0(rest[0], "new") == 0 ? FOLLOW_BY_WRITING : FOLLOW_BY_ASKING;
    FOR_EACH_STRING (word, rest)
        if (g_str_has_prefix(word, "--") && strings_contain(tool->withheld, word + 2))
            return FOLLOW_BY_ASKING;
    return FOLLOW_WITH_TOOL;
}

/* `croft help COMMAND` says what `croft docs COMMAND` does, and that is a tool. */
static char *with_docs_for_help(const char *text)
{
    GString *changed = g_string_new(text);
    g_string_replace(changed, "croft help", "croft docs", 0);
    return g_string_free(changed, FALSE);
}

static void adapt_hint(const Operation *op, Problem *problem)
{
    const ProblemFields *fields = problem_fields(problem);
    if (problem_is(problem, PROBLEM_SCHEDULE_HELD) && fields->asset) {
        g_autofree char *plain = g_strdup_printf(
            "When the edit is finished, ask a person to run `croft run %s` in a terminal.", fields->asset);
        g_autofree char *advice = operation_advice(op, plain);
        problem_hint(problem, "%s", advice);
        return;
    }
    g_autofree char *hint = with_docs_for_help(fields->hint);
    g_auto(GStrv) spans = g_strsplit(hint, "`", -1);
    WayToFollow hardest = FOLLOW_WITH_TOOL;
    for (guint i = 1; i < g_strv_length(spans); i += 2)
        if (g_str_has_prefix(spans[i], "croft "))
            hardest = MAX(hardest, way_to_follow(spans[i]));
    problem_hint(problem, "%s%s", hint,
                 hardest == FOLLOW_BY_WRITING ? " No tool starts a file: write it yourself."
                 : hardest == FOLLOW_BY_ASKING && !strstr(hint, "person")
                     ? " No tool runs that command: ask a person."
                     : "");
}

static void adapt_next(json_t *next)
{
    g_autofree char *command = with_docs_for_help(json_get_text(next, "command"));
    WayToFollow how = way_to_follow(command);
    if (how == FOLLOW_BY_WRITING || g_str_equal(command, "croft docs new")) {
        bool is_test = strstr(command, " new test ") != NULL;
        string_set(&command, is_test ? "croft docs testing" : "croft docs tutorial");
        json_object_set_new(next, "reason",
                            json_text(is_test ? "see how to write a test" : "see how to write an asset"));
    } else if (how == FOLLOW_BY_ASKING) {
        json_object_set_new(next, "reason", json_sprintf("ask a person: %s", json_get_text(next, "reason")));
    }
    json_object_set_new(next, "command", json_text(command));
}

static int by_severity(gconstpointer a, gconstpointer b)
{
    return (int)problem_fields(*(Problem *const *)a)->severity -
           (int)problem_fields(*(Problem *const *)b)->severity;
}

void advice_adapt(Operation *op)
{
    g_ptr_array_sort(op->problems, by_severity);
    FOR_EACH (Problem, problem, op->problems)
        adapt_hint(op, problem);
    FOR_EACH_JSON (next, op->next)
        adapt_next(next);
}
