#include "api/logs.h"
#include "base/units.h"
#include "base/words.h"
#include "cli/invocation.h"
#include "cli/terminal/grid.h"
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

static char *key_text(const json_t *key)
{
    const json_t *first = json_is_array(key) ? json_array_get(key, 0) : key;
    GString *text = g_string_new(NULL);
    FOR_EACH_MEMBER (name, value, first) {
        g_autofree char *printed =
            json_is_string(value) ? g_strdup(json_string_value(value)) : json_print(value);
        text_item(text, ", ", "%s %s", name, printed);
    }
    if (json_is_array(key))
        g_string_append_printf(text, " and %zu more", json_array_size(key) - 1);
    return g_string_free(text, FALSE);
}

static void draw_call(Grid *grid, const json_t *call)
{
    const json_t *tokens = json_object_get(call, "tokens");
    int64_t status = json_get_int(call, "status"),
            counted = json_get_int(tokens, "input") + json_get_int(tokens, "output");
    g_autofree char *at =
        g_strdelimit(g_strndup(json_get_text(call, "at"), strlen("2026-03-01T08:30:00")), "T", ' ');
    g_autofree char *key = key_text(json_object_get(call, "key"));
    g_autofree char *answer = status ? count_text(status) : g_strdup("none");
    g_autofree char *took = elapsed_text(json_get_int(call, "durationMs"));
    g_autofree char *count = count_text(counted);
    grid_cell(grid, STYLE_FAINT, "%s", at);
    grid_cell(grid, STYLE_STRONG, "%s", key);
    grid_cell(grid, status / 100 == 2 ? STYLE_PLAIN : STYLE_BAD, "%s", answer);
    grid_cell(grid, STYLE_PLAIN, "%s", json_get_bool(call, "replayed") ? "replayed" : took);
    grid_cell(grid, STYLE_PLAIN, "%s", counted ? count : "");
    grid_cell(grid, STYLE_PLAIN, "%s %s", json_get_text(call, "method"), json_get_text(call, "url"));
}

static void draw_calls(const Invocation *call, const LogsRequest *request, const LogsResult *result)
{
    size_t shown = json_array_size(result->calls);
    if (!shown) {
        page_line(call->out, STYLE_PLAIN, "There are no %scalls on record.", request->where ? "such " : "");
        return;
    }
    g_autoptr(Grid) grid = grid_new(call->out, GRID_PLAIN, 0);
    FOR_EACH_STRING (heading, WORDS("at", "row", "status", "took", "tokens", "request"))
        grid_column(grid, heading, NULL, heading_at[1] ? ALIGN_LEFT : ALIGN_WRAP);
    for (size_t i = 0; i < shown; i++)
        draw_call(grid, json_array_get(result->calls, i));
    grid_draw(grid);
    g_autofree char *all = count_text(result->all_calls);
    if ((int64_t)shown < result->all_calls)
        page_line(call->out, STYLE_FAINT, "The last %zu of %s; --limit 0 shows all.", shown, all);
}

static void add_lines(Page *page, const json_t *lines)
{
    FOR_EACH_JSON (item, lines) {
        const char *line = json_string_value(item);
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
        .calls = invocation_flag(call, "calls"),
        .where = invocation_text(call, "where"),
        .limit = invocation_count(call, "limit", -1),
        .follow = invocation_flag(call, "follow"),
        .show = call->json ? NULL : show_at_once,
        .listener = call,
    };
    const LogsResult *result = api_logs(call->op, &request, error);
    if (result && !(request.follow && result->asset))
        (request.calls ? draw_calls : request.runs ? draw_runs : draw_lines)(call, &request, result);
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
                {"calls", .help = "list a transform's latest requests, with their rows and tokens"},
                {"where", "CONDITION", .help = "with --calls: only those for the input rows that match"},
                {"limit", "N", "show the last N, 0 for all (default: all lines, 20 runs, 100 calls)",
                 .kind = WORD_COUNT}),
    .examples = WORDS("croft logs labels", "croft logs labels --failed",
                      "croft logs labels --calls --where \"id = 7\"", "croft logs --runs"),
    .run = show_logs,
};
