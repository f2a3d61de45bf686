#include "cli/report.h"

#include "api/envelope.h"
#include "base/file.h"
#include "base/words.h"
#include "cli/terminal/diagnostic.h"

#include <unistd.h>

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
    page_line(page, STYLE_ACCENT, "  %s", json_get_text(confirmation, "command"));
    page_line(page, STYLE_FAINT, "The token works once, until %s.", json_get_text(confirmation, "expiresAt"));
}

static void draw_next(Page *page, const json_t *next)
{
    int widest = 0;
    FOR_EACH_JSON (item, next)
        widest = MAX(widest, text_width(json_get_text(item, "command")));

    /* A command is there to be copied, so it is never cut to fit. */
    FOR_EACH_JSON (item, next) {
        const char *command = json_get_text(item, "command");
        page_add(page, STYLE_FAINT, "%s", item_index ? "      " : "next: ");
        page_add(page, STYLE_ACCENT, "%s", command);
        page_pad(page, widest - text_width(command));
        page_line(page, STYLE_FAINT, "  # %s", json_get_text(item, "reason"));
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
    if (call->op->problems->len) {
        g_autofree char *root = operation_root(call->op);
        diagnostics_draw(page, call->op->problems, root, call->source);
    }
    if (call->op->confirmation) {
        separate(page);
        draw_confirmation(page, call->op->confirmation);
    }
    if (json_array_size(call->op->next) && !call->quiet) {
        separate(page);
        draw_next(page, call->op->next);
    }
    if (after_text && page->text->len)
        g_string_prepend_c(page->text, '\n');
    page_flush(page);
}

static bool print_envelope(const Invocation *call, GError **error)
{
    size_t data_end = 0;
    g_autoptr(GString) text = envelope_text(call->op, call->name, &data_end);
    int fd = call->out->fd;
    if (!call->rows)
        return stream_write(fd, text->str, text->len, error);
    static const char field[] = ",\"rows\":";
    g_string_insert(text, (gssize)data_end, field);
    data_end += strlen(field);
    return stream_write(fd, text->str, data_end, error) &&
           output_buffer_send(call->rows, fd, call->op->cancel, error) &&
           stream_write(fd, text->str + data_end, text->len - data_end, error);
}

ExitStatus report_print(Invocation *call, GError **failure)
{
    progress_clear(call->progress);
    if (*failure && reader_has_gone(*failure))
        g_clear_error(failure);
    operation_finish(call->op, failure);

    g_autoptr(GError) error = NULL;
    bool has_text = !call->json && call->out->text->len;
    bool printed = call->json ? print_envelope(call, &error) : invocation_flush(call, &error);
    bool unprinted = !printed && !reader_has_gone(error);
    if (unprinted)
        problems_take(call->op->problems, &error);
    if (!call->json || unprinted)
        print_notes(call, has_text);
    return operation_exit(call->op);
}
