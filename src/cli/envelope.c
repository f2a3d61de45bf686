#include "cli/envelope.h"

enum {
    SCHEMA_VERSION = 1
};

static void append_json(GString *out, const Secrets *secrets, const json_t *value)
{
    g_autoptr(json_t) hidden = secrets ? secrets_redact_json(secrets, value) : NULL;
    g_autofree char *text = json_print(hidden ? hidden : value);
    g_string_append(out, text);
}

/* Of the string, number, word or punctuation that JSON text starts with. */
static size_t token_length(const char *json)
{
    if (*json != '"')
        return MAX(strcspn(json, "\"{}[],: \n"), 1);
    size_t length = 1;
    while (json[length] != '"')
        length += json[length] == '\\' ? 2 : 1;
    return length + 1;
}

static bool holds_secret(const Secrets *secrets, const char *text)
{
    g_autofree char *hidden = secrets_redact(secrets, text);
    return !g_str_equal(hidden, text);
}

/* Secrets are hidden token by token, so that the text stays JSON even when one is a number. */
static void append_json_text(GString *out, const Secrets *secrets, const char *json)
{
    if (!secrets || !holds_secret(secrets, json)) {
        g_string_append(out, json);
        return;
    }
    for (size_t length = 0; *json; json += length) {
        length = token_length(json);
        g_autofree char *token = g_strndup(json, length);
        if (!holds_secret(secrets, token)) {
            g_string_append(out, token);
            continue;
        }
        g_autoptr(json_t) string = *token == '"' ? json_loads(token, JSON_DECODE_ANY, NULL) : NULL;
        g_autoptr(json_t) value = string ? json_incref(string) : json_text(token);
        append_json(out, secrets, value);
    }
}

static void append_data(GString *out, const Invocation *call)
{
    const char *name = NULL;
    const json_t *value = NULL;
    const char *separator = "";
    g_string_append(out, ",\"data\":{");
    json_object_foreach (call->data, name, value) {
        g_string_append_printf(out, "%s\"%s\":", separator, name);
        const char *text = json_get_text(call->data_texts, name);
        if (text)
            append_json_text(out, call->out->secrets, text);
        else
            append_json(out, call->out->secrets, value);
        separator = ",";
    }
    g_string_append_c(out, '}');
}

static void append_field(GString *out, const Invocation *call, const char *name, const json_t *value)
{
    g_string_append_printf(out, ",\"%s\":", name);
    append_json(out, call->out->secrets, value);
}

/* JSON lets DEL and the C1 controls stand raw, and terminals obey them. */
static GString *escape_controls(const char *json)
{
    GString *out = g_string_sized_new(strlen(json) + 1);
    for (const char *at = json; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character >= 0x7f && character <= 0x9f)
            g_string_append_printf(out, "\\u%04x", character);
        else
            g_string_append_len(out, at, g_utf8_next_char(at) - at);
    }
    return out;
}

GString *envelope_new(const Invocation *call, ExitStatus status, const char *timezone)
{
    g_autoptr(json_t) head =
        json_pack("{s:i, s:b, s:o, s:s, s:s, s:I}", //
                  "schemaVersion", SCHEMA_VERSION,  //
                  "ok", status == EXIT_DONE,        //
                  "command", json_text(call->name), //
                  "croftVersion", CROFT_VERSION,    //
                  "timezone", timezone,             //
                  "durationMs", (json_int_t)(g_get_monotonic_time() - call->started_us) / 1000);
    g_autoptr(json_t) problems = json_array();
    FOR_EACH (const Problem, problem, call->problems)
        json_array_append_new(problems, problem_to_json(problem));

    g_autoptr(GString) out = g_string_new(NULL);
    append_json(out, NULL, head);
    g_string_truncate(out, out->len - 1);
    append_data(out, call);
    append_field(out, call, "problems", problems);
    append_field(out, call, "next", call->next);
    if (call->confirmation)
        append_field(out, call, "confirmation", call->confirmation);
    g_string_append(out, "}\n");
    return escape_controls(out->str);
}
