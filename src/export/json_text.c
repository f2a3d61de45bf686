#include "export/json_text.h"

#include <float.h>

enum {
    DELETE = 0x7f,
    C1_LEAD = 0xc2, /* in UTF-8, U+0080 to U+009F are this byte and their own number */
    C1_LAST = 0x9f,
};

/* Appends the string that opens at `start`, and returns its end. */
static const char *append_string(GString *out, const char *start, const char *end)
{
    const char *at = start + 1;
    for (; at < end && *at != '"'; at++) {
        guchar byte = (guchar)*at;
        if (byte == '\\') {
            at++;
        } else if (byte == DELETE || (byte == C1_LEAD && at + 1 < end && (guchar)at[1] <= C1_LAST)) {
            g_string_append_len(out, start, at - start);
            at += byte == C1_LEAD;
            g_string_append_printf(out, "\\u%04x", (guchar)*at);
            start = at + 1;
        }
    }
    at = MIN(at + 1, end);
    g_string_append_len(out, start, at - start);
    return at;
}

static bool in_word(char byte)
{
    return g_ascii_isalnum(byte) || byte == '-' || byte == '+' || byte == '.';
}

static void append_integer(GString *out, const char *start, const char *mark)
{
    if (mark - start <= DBL_DIG || g_ascii_strtoull(start + (*start == '-'), NULL, 10) <= UINT64_C(1)
                                                                                              << DBL_MANT_DIG)
        g_string_append_len(out, start, mark - start);
    else
        g_string_append_printf(out, "\"%.*s\"", (int)(mark - start), start);
}

/* As append_string, for a number, true, false or null. */
static const char *append_word(GString *out, const char *start, const char *end)
{
    const char *at = start;
    while (at < end && in_word(*at))
        at++;
    const char *letters = start + (*start == '-');
    bool spelt = at - letters >= 3 && g_ascii_isalpha(*letters);
    if (spelt && g_ascii_strncasecmp(letters, "nan", 3) == 0)
        g_string_append(out, "\"NaN\"");
    else if (spelt && g_ascii_strncasecmp(letters, "inf", 3) == 0)
        g_string_append(out, *start == '-' ? "\"-Infinity\"" : "\"Infinity\"");
    else if (at[-1] == 'n')
        append_integer(out, start, at - 1);
    else
        g_string_append_len(out, start, at - start);
    return at;
}

/* Hides secrets in the token that stands at the end of `out`, from `start` on. */
static void hide_in_token(GString *out, size_t start, const Secrets *secrets)
{
    bool quoted = out->str[start] == '"';
    g_autofree char *hidden = secrets_redact_value(secrets, out->str + start);
    if (g_str_equal(hidden, out->str + start))
        return;
    g_autoptr(json_t) string = quoted ? json_loads(hidden, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL) : NULL;
    /* A number, or a string whose escapes were cut through, is quoted anew. */
    string = string ? string : json_text(hidden);
    g_autofree char *text = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    g_string_append(g_string_truncate(out, start), text);
}

void json_text_tidy(GString *out, const char *json, size_t length, const Secrets *secrets)
{
    const char *end = json + length;
    for (const char *at = json; at < end;) {
        size_t start = out->len;
        if (*at == '"' || in_word(*at)) {
            at = *at == '"' ? append_string(out, at, end) : append_word(out, at, end);
            if (secrets)
                hide_in_token(out, start, secrets);
            continue;
        }
        if ((*at == ']' || *at == '}') && start > 0 && out->str[start - 1] == ',')
            g_string_truncate(out, start - 1);
        if (!g_ascii_isspace(*at))
            g_string_append_c(out, *at);
        at++;
    }
}
