#include "api/envelope.h"

enum {
    SCHEMA_VERSION = 1
};

/* JSON lets DEL and the C1 controls stand raw, and terminals obey them. */
static void append_json(GString *out, const json_t *json)
{
    g_autofree char *text = json_print_brief(json);
    const char *start = text;
    for (const char *at = start; *(at += strcspn(at, "\x7f\xc2")); at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (!g_unichar_iscntrl(character))
            continue;
        g_string_append_len(out, start, at - start);
        g_string_append_printf(out, "\\u%04x", character);
        start = g_utf8_next_char(at);
    }
    g_string_append(out, start);
}

static void append_field(GString *out, const Operation *op, const char *name, const json_t *value)
{
    g_autoptr(json_t) hidden = op->project ? secrets_redact_json(op->project->secrets, value) : NULL;
    g_string_append_printf(out, ",\"%s\":", name);
    append_json(out, hidden ? hidden : value);
}

GString *envelope_text(const Operation *op, const char *command, size_t *data_end)
{
    g_autofree char *timezone = operation_timezone(op);
    g_autoptr(json_t) head =
        json_pack("{s:i, s:b, s:o, s:s, s:s, s:s*, s:I}",              //
                  "schemaVersion", SCHEMA_VERSION,                     //
                  "ok", operation_exit(op) == EXIT_DONE,               //
                  "command", json_text(command),                       //
                  "croftVersion", CROFT_VERSION,                       //
                  "timezone", timezone,                                //
                  "environment", op->project ? op->environment : NULL, //
                  "durationMs", (json_int_t)(g_get_monotonic_time() - op->started_us) / 1000);
    g_autoptr(json_t) problems = json_array();
    FOR_EACH (const Problem, problem, op->problems)
        json_array_append_new(problems, problem_to_json(problem));

    GString *out = g_string_new(NULL);
    append_json(out, head);
    g_string_truncate(out, out->len - 1);
    append_field(out, op, "data", op->data);
    *data_end = out->len - 1;
    append_field(out, op, "problems", problems);
    append_field(out, op, "next", op->next);
    if (op->confirmation)
        append_field(out, op, "confirmation", op->confirmation);
    return g_string_append(out, "}\n");
}
