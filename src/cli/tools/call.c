#include "cli/tools/call.h"

#include "api/envelope.h"
#include "base/words.h"
#include "cli/invocation.h"
#include "cli/tools/advice.h"
#include "cli/tools/parameters.h"
#include "mcp/shorten.h"

enum {
    STEPS_NAMED = 4,
    MOST_ROWS = RESULT_BYTES / 8, /* more than a result can hold */
};

typedef struct {
    Observer observer;
    ToolCall *request;
    Invocation *call;
    int64_t ended; /* steps */
} ToolObserver;

static void on_opened(Observer *observer, const Project *project)
{
    invocation_opened(((ToolObserver *)observer)->call, project);
}

static void on_waiting(void *observer, const char *what)
{
    g_autofree char *doing = g_strconcat("waiting for ", what, NULL);
    tool_call_report(((ToolObserver *)observer)->request, doing);
}

static void describe_step(GString *text, const StepResult *step)
{
    g_autofree char *rows = count_of(step->metrics.rows_in, "row");
    g_autofree char *expected = count_text(step->metrics.expected);
    g_autofree char *requests = count_of(step->metrics.requests, "request");
    text_item(text, "; ", "%s: %s", step->asset->name,
              step->status == STEP_WAITING ? "waiting for another run"
              : step->metrics.rows_in      ? rows
                                           : "running");
    if (step->metrics.rows_in && step->metrics.expected)
        g_string_append_printf(text, " of %s", expected);
    if (step->metrics.requests)
        g_string_append_printf(text, ", %s", requests);
}

static void on_tick(Observer *observer, const GPtrArray *running)
{
    const ToolObserver *self = (ToolObserver *)observer;
    g_autoptr(GString) doing = g_string_new(NULL);
    FOR_EACH (const StepResult, step, running)
        if (step_index < STEPS_NAMED)
            describe_step(doing, step);
    g_autofree char *ended = count_of(self->ended, "step");
    if (self->ended)
        text_item(doing, "; ", "%s ended", ended);
    if (doing->len)
        tool_call_report(self->request, doing->str);
}

static void on_finished(Observer *observer, const StepResult *step)
{
    ToolObserver *self = (ToolObserver *)observer;
    self->ended++;
    g_autofree char *doing = g_strdup_printf("%s: %s", step->asset->name,
                                             step->status == STEP_OK       ? "done"
                                             : step->status == STEP_FAILED ? "failed"
                                                                           : "skipped");
    tool_call_report(self->request, doing);
}

/* A query need not write out rows that cannot be shown. */
static void bound_limit(GStrv words)
{
    for (char **word = words; *word && !g_str_equal(*word, "--"); word++) {
        guint64 limit = 0;
        if (g_str_has_prefix(*word, "--limit=") &&
            g_ascii_string_to_unsigned(*word + strlen("--limit="), 10, 0, G_MAXINT64, &limit, NULL) &&
            (limit == 0 || limit > MOST_ROWS)) {
            g_free(*word);
            *word = g_strdup_printf("--limit=%d", MOST_ROWS);
        }
    }
}

static bool run_command(Invocation *call, const Tool *tool, json_t *arguments, GError **error)
{
    g_auto(GStrv) words = tool_command_line(tool, arguments, error);
    if (words && tool->command == &command_query)
        bound_limit(words);
    return words && invocation_run(call, STRINGS(words), error);
}

char *tool_carry_out(void *environment, ToolCall *request, const char *name, json_t *arguments, bool *failed)
{
    const Tool *tool = tool_find(name);
    ToolObserver observer = {{on_opened, on_waiting, on_tick, .finished = on_finished}, .request = request};
    g_autoptr(Invocation) call = observer.call =
        invocation_new_for_agent(environment, tool_call_cancel(request), &observer.observer);
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) rows = NULL;
    if (run_command(call, tool, arguments, &error) && call->rows)
        rows = output_buffer_read(call->rows, &error);
    *failed = operation_finish(call->op, &error) != EXIT_DONE;
    advice_adapt(call->op);

    size_t data_end = 0;
    g_autoptr(GString) envelope = envelope_text(call->op, name, &data_end);
    if (rows)
        g_string_insert(envelope, (gssize)data_end, g_string_prepend(rows, ",\"rows\":")->str);
    return envelope_shorten(g_strchomp(envelope->str), tool->narrowing);
}
