#include "cli/input.h"

#include "base/cancel.h"
#include "base/limits.h"
#include "base/words.h"

#include <errno.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

enum {
    WAIT_MS = 100,
    READ_BYTES = 64 << 10,
};

static bool await_input(const Cancel *cancel, GError **error)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    while (!cancel_requested(cancel) && poll(&input, 1, WAIT_MS) <= 0)
        continue;
    return cancel_check(cancel, error) || problem_hint(*error, "What was typed has not been used.");
}

/* Appends what has arrived; `ended` tells when no more will. */
static bool read_some(GString *text, bool *ended, const char *what, const Cancel *cancel, GError **error)
{
    if (!await_input(cancel, error))
        return false;
    size_t before = text->len;
    g_string_set_size(text, before + READ_BYTES);
    ssize_t got = read(STDIN_FILENO, text->str + before, READ_BYTES);
    if (got < 0 && errno != EAGAIN)
        return fail_errno(error, "read", "standard input");
    g_string_truncate(text, before + (size_t)MAX(got, 0));
    *ended = got == 0;
    if (text->len <= LIMIT_SOURCE_BYTES)
        return true;
    fail(error, PROBLEM_LIMIT_EXCEEDED, "%s is longer than the limit of %d MiB", what,
         LIMIT_SOURCE_BYTES >> 20);
    problem_fields(*error)->exit = EXIT_INVALID;
    return problem_hint(*error, "Check what is piped to croft.");
}

static char *read_text(bool one_line, const char *what, const Cancel *cancel, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (bool ended = false; !ended && !(one_line && g_str_has_suffix(text->str, "\n"));)
        if (!read_some(text, &ended, what, cancel, error))
            return NULL;
    if (!g_utf8_validate_len(text->str, text->len, NULL)) {
        fail(error, PROBLEM_USAGE_ERROR, "%s on standard input is not UTF-8 text", what);
        problem_hint(*error, "Save it as UTF-8, or convert it with iconv.");
        return NULL;
    }
    return g_strdup(skip_byte_order_mark(text->str));
}

char *input_read_all(const char *what, const Cancel *cancel, GError **error)
{
    return read_text(false, what, cancel, error);
}

char *input_read_line(const char *what, const Cancel *cancel, GError **error)
{
    return read_text(true, what, cancel, error);
}

char *input_read_hidden(const char *prompt, const char *what, const Cancel *cancel, GError **error)
{
    struct termios shown;
    if (tcgetattr(STDIN_FILENO, &shown) != 0) {
        fail_errno(error, "use", "the terminal");
        return NULL;
    }
    struct termios hidden = shown;
    hidden.c_lflag &= ~(tcflag_t)ECHO;
    tcsetattr(STDIN_FILENO, TCSANOW, &hidden);
    (void)fputs(prompt, stderr);
    char *line = input_read_line(what, cancel, error);

    /* Flushing keeps the rest of a paste of several lines from the shell. */
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &shown);
    (void)fputs("\n", stderr);
    return line;
}
