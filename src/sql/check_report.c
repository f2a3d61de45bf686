#include "sql/check_report.h"

#include "base/words.h"

enum {
    SAMPLE_COLUMNS = 8
};

void check_report_clear(CheckReport *report)
{
    json_decref(report->failures);
    if (report->message)
        g_string_free(report->message, TRUE);
}

void check_report_add(CheckReport *report, const Check *check, int64_t count, json_t *samples)
{
    if (!report->failures)
        *report = (CheckReport){json_array(), .message = g_string_new(NULL)};
    g_autofree char *rows = count_of(count, "row");
    text_item(report->message, "; ", "`%s` fails %s %s", check->text,
              check->kind == CHECK_MIN_ROWS ? "with" : "for", rows);
    report->line = report->line ? report->line : check->line;
    json_array_append_new(report->failures, json_pack("{s:s, s:I, s:O}", "rule", check->text, "count",
                                                      (json_int_t)count, "samples", samples));
}

bool check_report_raise(const CheckReport *report, GError **error)
{
    if (!report->failures)
        return true;
    fail(error, PROBLEM_CHECK_FAILED, "%s", report->message->str);
    problem_fields(*error)->line = report->line;
    if (report->key_failed)
        problem_hint(*error,
                     "A key names one row, and is never NULL: remove these rows, or choose another key.");
    return problem_detail(*error, "failures", json_incref(report->failures));
}

void check_warn(const Check *check, Problems *warnings, GError **error)
{
    Problem *warning = problems_take(warnings, error);
    problem_fields(warning)->severity = SEVERITY_WARNING;
    if (problem_is(warning, PROBLEM_CHECK_FAILED))
        problem_hint(warning, "Correct the data or the code, or change the check.");
    problem_effect(warning, "%s",
                   check->blocking
                       ? "The preview has only a part of what this check depends on, so it may hold in a run."
                       : "This check only warns: it stops no write.");
}

static Check *key_check(CheckKind kind, const char *form, Strings key)
{
    g_autofree char *names = strings_join(key, ", ");
    Check check = {kind, g_strdup_printf("%s(%s)", form, names), .blocking = true,
                   .columns = strings_copy(key)};
    return g_memdup2(&check, sizeof check);
}

GPtrArray *key_checks(Strings key)
{
    GPtrArray *checks = g_ptr_array_new_with_free_func((GDestroyNotify)check_free);
    if (strings_count(key)) {
        g_ptr_array_add(checks, key_check(CHECK_UNIQUE, "unique", key));
        g_ptr_array_add(checks, key_check(CHECK_NOT_NULL, "not_null", key));
    }
    return checks;
}

GStrv check_sample_columns(const Check *check, const Columns *columns, Strings key)
{
    g_autofree char *text = g_ascii_strdown(check->text, -1);
    GStrv shown = strings_copy(key);
    for (int pass = 0; pass < 2; pass++) {
        FOR_EACH (const Column, column, columns) {
            g_autofree char *name = g_ascii_strdown(column->name, -1);
            if (strings_count(STRINGS(shown)) < SAMPLE_COLUMNS && (pass == 1 || strstr(text, name)))
                strings_add(&shown, column->name);
        }
    }
    return shown;
}
