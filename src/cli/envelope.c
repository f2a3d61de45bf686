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

/* Leaves the object open, for the stream. */
static void append_data(GString *out, const Invocation *call)
{
    g_string_append(out, ",\"data\":");
    append_json(out, call->out->secrets, call->data);
    g_string_truncate(out, out->len - 1);
    if (call->stream.write)
        g_string_append_printf(out, "%s\"%s\":", json_object_size(call->data) ? "," : "", call->stream.name);
}

static void append_field(GString *out, const Invocation *call, const char *name, const json_t *value)
{
    g_string_append_printf(out, ",\"%s\":", name);
    append_json(out, call->out->secrets, value);
}

/* JSON lets DEL and the C1 controls stand raw, and terminals obey them. */
static bool print_escaped(Invocation *call, const GString *json, GError **error)
{
    g_autoptr(GString) out = g_string_sized_new(json->len);
    const char *start = json->str;
    for (const char *at = start; *(at += strcspn(at, "\x7f\xc2")); at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (!g_unichar_iscntrl(character))
            continue;
        g_string_append_len(out, start, at - start);
        g_string_append_printf(out, "\\u%04x", character);
        start = g_utf8_next_char(at);
    }
    g_string_append(out, start);
    return invocation_put(call, out->str, out->len, error);
}

bool envelope_print(Invocation *call, ExitStatus status, const char *timezone, GError **error)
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
    if (call->stream.write) {
        if (!print_escaped(call, out, error) || !call->stream.write(call, call->stream.source, error))
            return false;
        g_string_truncate(out, 0);
    }
    g_string_append_c(out, '}');
    append_field(out, call, "problems", problems);
    append_field(out, call, "next", call->next);
    if (call->confirmation)
        append_field(out, call, "confirmation", call->confirmation);
    g_string_append(out, "}\n");
    return print_escaped(call, out, error);
}
