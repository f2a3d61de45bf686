#include "run/host/log.h"

enum {
    LONGEST_LINE_BYTES = 1 << 20,
    LONGEST_LOG_BYTES = 64 << 20,
};

static void log_line(HostLog *log, const char *bytes, size_t length)
{
    if (log->logged_bytes > LONGEST_LOG_BYTES)
        return;
    g_autofree char *line = g_utf8_make_valid(bytes, (gssize)length);
    step_log(log->step, "%s", line);
    log->logged_bytes += (int64_t)length + 1;
    if (log->logged_bytes > LONGEST_LOG_BYTES)
        step_log(log->step, "The code has printed %d MiB; the rest is left out.", LONGEST_LOG_BYTES >> 20);
}

/* Breaks an endless line once it is redacted. Enough stays behind to be the start of a secret. */
static void break_line(HostLog *log)
{
    const Secrets *secrets = log->step->project->secrets;
    g_auto(GStrv) forms = secrets_hidden_forms(secrets);
    for (char *nul = log->pending->str; (nul += strlen(nul)) < log->pending->str + log->pending->len;)
        *nul = ' ';
    g_autofree char *text = secrets_redact(secrets, log->pending->str);

    size_t length = strlen(text);
    size_t cut = length - MIN(length, MAX(forms[0] ? strlen(forms[0]) : 0, 1));
    const char *character = g_utf8_find_prev_char(text, text + cut + 1);
    cut = character && text + cut - character < 4 ? (size_t)(character - text) : cut;
    log_line(log, text, cut);
    g_string_assign(log->pending, text + cut);
}

void host_log_flush(HostLog *log, bool last)
{
    GString *pending = log->pending;
    size_t start = 0;
    for (const char *end; (end = memchr(pending->str + start, '\n', pending->len - start));) {
        size_t length = (size_t)(end - pending->str) - start;
        log_line(log, pending->str + start, length - (length > 0 && end[-1] == '\r'));
        start += length + 1;
    }
    g_string_erase(pending, 0, (gssize)start);
    if (last && pending->len > 0)
        log_line(log, pending->str, pending->len);
    else if (pending->len > LONGEST_LINE_BYTES)
        break_line(log);
}
