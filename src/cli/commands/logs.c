#include "api/logs.h"
#include "cli/invocation.h"
#include "cli/terminal/history.h"

#include <unistd.h>

static void draw_runs(const Invocation *call, const LogsRequest *request, const LogsResult *result)
{
    if (!json_array_size(result->runs))
        page_line(call->out, STYLE_PLAIN, "There are no %sruns on record.", request->failed ? "failed " : "");
    else if (result->steps)
        history_draw_steps(call->out, result->steps, 0, call->timezone);
    else
        history_draw_runs(call->out, result->runs, call->timezone);
}

static void add_lines(Page *page, const json_t *lines)
{
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const char *line = json_string_value(json_array_get(lines, i));
        page_block(page, STYLE_PLAIN, 0, *line ? line : "\n");
    }
}

static bool show_at_once(void *call, const json_t *lines, GError **error)
{
    add_lines(((Invocation *)call)->out, lines);
    return invocation_flush(call, error);
}

static void draw_lines(const Invocation *call, const LogsRequest *request, const LogsResult *result)
{
    if (result->asset && !request->asset && call->out->terminal)
        page_line(call->out, STYLE_STRONG, "The log of %s", result->asset);
    add_lines(call->out, result->lines);
    if (!json_array_size(result->lines) && !call->json) {
        g_autoptr(Page) aside = page_new(STDERR_FILENO, NULL);
        page_line(aside, STYLE_FAINT, "%s",
                  request->failed ? "Nothing has failed."
                                  : "There is no log yet: a step writes one when it runs.");
        page_flush(aside);
    }
}

static bool show_logs(Invocation *call, GError **error)
{
    LogsRequest request = {
        .asset = call->arguments[0],
        .runs = invocation_flag(call, "runs"),
        .failed = invocation_flag(call, "failed"),
        .preview = invocation_flag(call, "preview"),
        .limit = invocation_count(call, "limit", -1),
        .follow = invocation_flag(call, "follow"),
        .show = call->json ? NULL : show_at_once,
        .listener = call,
    };
    const LogsResult *result = api_logs(call->op, &request, error);
    if (result && !(request.follow && result->asset))
        (request.runs ? draw_runs : draw_lines)(call, &request, result);
    return result != NULL;
}

const Command command_logs = {
    .name = "logs",
    .summary = "show what an asset's last step printed, or list past runs",
    .about = "Without an asset it shows the step that wrote to its log last. Of a running step it shows "
             "the log so far, and waits for more only with --follow.",
    .arguments = ARGUMENTS({"ASSET", .kind = WORD_ASSET, .optional = true}),
    .options =
        OPTIONS({"runs", .help = "list past runs, newest first"},
                {"follow", .help = "go on showing a running step's log until the step ends"},
                {"preview", .help = "show the log of the last preview, not of the last run"},
                {"failed", .help = "show only failures: rows and steps or, with --runs, runs"},
                {"limit", "N", "show the last N lines or runs, 0 for all (default: all lines, 20 runs)",
                 .kind = WORD_COUNT}),
    .examples = WORDS("croft logs labels", "croft logs labels --failed", "croft logs --runs"),
    .run = show_logs,
};
