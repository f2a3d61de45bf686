#include "cli/report.h"

#include "base/words.h"
#include "cli/envelope.h"
#include "cli/terminal/diagnostic.h"

#include <unistd.h>

/* Also for a command that never opened the project, or failed to. */
static char *nearest_root(const Invocation *call)
{
    if (call->project)
        return g_strdup(call->project->root);
    g_autofree char *folder = g_get_current_dir();
    g_autoptr(GError) error = NULL;
    return config_find_root(folder, &error);
}

static char *nearest_timezone(const Invocation *call)
{
    if (call->project)
        return g_strdup(call->project->config->timezone);
    g_autofree char *root = nearest_root(call);
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config = root ? config_load(root, &error) : NULL;
    return g_strdup(config ? config->timezone : "UTC");
}

static void draw_estimate(Page *page, const json_t *impact, const char *field, const char *noun)
{
    g_autofree char *count = count_of(json_get_int(impact, field), noun);
    if (json_get_int(impact, field))
        page_add(page, STYLE_PLAIN, ", about %s", count);
}

static void draw_confirmation(Page *page, const json_t *confirmation)
{
    const json_t *impact = json_object_get(confirmation, "impact");
    g_autofree char *rows = count_of(json_get_int(impact, "rows"), "row");
    page_add(page, STYLE_WARNING, "Waiting for a yes: ");
    page_add(page, STYLE_STRONG, "%s %s", json_get_text(impact, "action"), json_get_text(impact, "asset"));
    page_add(page, STYLE_PLAIN, ", %s", rows);
    draw_estimate(page, impact, "estimatedRequests", "request");
    draw_estimate(page, impact, "estimatedTokens", "token");
    page_newline(page);
    page_wrap(
        page, STYLE_PLAIN, 0,
        "Show this to the person who owns the data or pays for the requests. Only after their yes, run:");
    page_line(page, STYLE_ACCENT, "  croft confirm %s", json_get_text(confirmation, "token"));
    page_line(page, STYLE_FAINT, "The token works once, until %s.", json_get_text(confirmation, "expiresAt"));
}

static void draw_next(Page *page, const json_t *next)
{
    int widest = 0;
    for (size_t i = 0; i < json_array_size(next); i++)
        widest = MAX(widest, text_width(json_get_text(json_array_get(next, i), "command")));

    /* A command is there to be copied, so it is never cut to fit. */
    for (size_t i = 0; i < json_array_size(next); i++) {
        const char *command = json_get_text(json_array_get(next, i), "command");
        page_add(page, STYLE_FAINT, "%s", i ? "      " : "next: ");
        page_add(page, STYLE_ACCENT, "%s", command);
        page_pad(page, widest - text_width(command));
        page_line(page, STYLE_FAINT, "  # %s", json_get_text(json_array_get(next, i), "reason"));
    }
}

static void separate(Page *page)
{
    if (page->text->len)
        page_newline(page);
}

static void print_notes(const Invocation *call, bool after_text)
{
    g_autoptr(Page) page = page_new(STDERR_FILENO, call->out->secrets);
    if (call->problems->len) {
        g_autofree char *root = nearest_root(call);
        diagnostics_draw(page, call->problems, root, call->source);
    }
    if (call->confirmation) {
        separate(page);
        draw_confirmation(page, call->confirmation);
    }
    if (json_array_size(call->next)) {
        separate(page);
        draw_next(page, call->next);
    }
    if (after_text && page->text->len)
        g_string_prepend_c(page->text, '\n');
    page_flush(page);
}

static ExitStatus exit_status(const Invocation *call)
{
    ExitStatus status = problems_exit(call->problems);
    if (status == EXIT_DONE && call->confirmation)
        return EXIT_PERSON;
    return status == EXIT_DONE ? call->exit : status;
}

static bool print_envelope(Invocation *call, GError **error)
{
    g_autofree char *timezone = nearest_timezone(call);
    return envelope_print(call, exit_status(call), timezone, error);
}

ExitStatus report_print(Invocation *call)
{
    g_autoptr(GError) error = NULL;
    bool has_text = !call->json && call->out->text->len;
    bool printed = call->json ? print_envelope(call, &error) : invocation_flush(call, &error);
    if (!printed && !call->reader_gone)
        problems_take(call->problems, &error);
    if (!call->json || (!printed && !call->reader_gone))
        print_notes(call, has_text);
    return exit_status(call);
}
