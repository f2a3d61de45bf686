#include "store/checks.h"

#include "base/words.h"

enum {
    SAMPLE_ROWS = 3,
    SAMPLE_COLUMNS = 8,
    SAMPLE_CHARACTERS = 80
};

static const CheckOptions ALL_ROWS = {0};

static const char *checked_table(const Transaction *tx)
{
    return tx->whole ? tx->whole : tx->table;
}

static char *any_null(Strings columns)
{
    GString *sql = g_string_new(NULL);
    FOR_EACH_STRING (name, columns)
        sql_item(sql, " OR ", "%I IS NULL", name);
    return g_string_free(sql, FALSE);
}

/* What follows FROM in a query for the rows that break the check. */
static char *offenders(const char *table, const Check *check, const CheckOptions *options)
{
    const char *some = options->fresh ? options->fresh : options->only;
    Strings columns = STRINGS(check->columns);
    if (check->kind == CHECK_UNIQUE) {
        /* The joins leave out rows with a NULL, which equals nothing. */
        g_autofree char *among =
            some ? sql_format("SEMI JOIN (FROM %s WHERE %s) USING (%N)", table, some, columns) : g_strdup("");
        return sql_format("%s SEMI JOIN (SELECT %N FROM %s %s GROUP BY ALL HAVING count(*) > 1) USING (%N)",
                          table, columns, table, among, columns);
    }
    g_autofree char *broken =
        check->kind == CHECK_NOT_NULL ? any_null(columns) : sql_format("NOT (%s)", check->expression);
    /* A check that reads tables or the clock can turn false for a row that did not change. But rows
     * that a merge leaves alone may age: a check of their freshness is about their arrival. */
    bool all =
        !some || (options->fresh && (check_spans_rows(check) || (check->is_volatile && options->replaces)));
    return sql_format("%s WHERE %s AND (%s)", table, all ? "true" : some, broken);
}

char *check_offenders(const Check *check, const char *table)
{
    return offenders(table, check, &ALL_ROWS);
}

/* SQL for a row as one line: its key, the columns that the check names, and then as many others as fit. */
static char *sample_sql(const TableState *state, const Check *check)
{
    g_autofree char *text = g_ascii_strdown(check->text, -1);
    g_auto(GStrv) shown = strings_copy(STRINGS(state->key));
    for (int pass = 0; pass < 2; pass++) {
        FOR_EACH (const Column, column, state->columns) {
            g_autofree char *name = g_ascii_strdown(column->name, -1);
            if (strings_count(STRINGS(shown)) < SAMPLE_COLUMNS && (pass == 1 || strstr(text, name)))
                strings_add(&shown, column->name);
        }
    }
    GString *sql = g_string_new("concat_ws(', ', NULL");
    FOR_EACH_STRING (name, shown)
        sql_append(
            sql,
            ", %L || ' = ' || CASE WHEN length(%I::VARCHAR) > %d THEN '(' || length(%I::VARCHAR) || ' characters)'"
            " ELSE coalesce(%I::VARCHAR, 'NULL') END",
            name, name, SAMPLE_CHARACTERS, name, name);
    return g_string_free(g_string_append_c(sql, ')'), FALSE);
}

static bool bind_check(const Transaction *tx, const Check *check, GError **error)
{
    g_autoptr(Columns) columns = columns_copy(tx->state->columns);
    columns_add(columns, STAMP_COLUMN, "TIMESTAMP WITH TIME ZONE");
    return check_bind(check, tx->db, checked_table(tx), columns, error);
}

static bool fail_to_apply(const Check *check, GError **error)
{
    problem_fields(*error)->line = check->line;
    return problem_reword(*error, "the check `%s` cannot be applied: %s", check->text, (*error)->message);
}

/* Sets `failure` to {rule, line, count, samples} if the check does not hold. */
static bool judge(const Transaction *tx, const Check *check, const CheckOptions *options, json_t **failure,
                  GError **error)
{
    int64_t count = tx->state->rows;
    g_autoptr(json_t) samples = json_array();
    if (tx->whole && check->kind == CHECK_MIN_ROWS &&
        !db_count(tx->db, &count, error, "SELECT count(*) FROM %s", tx->whole))
        return false;
    if (check->kind == CHECK_MIN_ROWS ? count >= check->min_rows : count == 0 && !tx->whole)
        return true;

    if (check->kind != CHECK_MIN_ROWS) {
        g_autofree char *from = offenders(checked_table(tx), check, options);
        if ((!options->fresh || !prelude_is_empty(&check->prelude)) && check->expression &&
            !bind_check(tx, check, error))
            return false;
        if (!db_count(tx->db, &count, error, "SELECT count(*) FROM %s", from))
            return fail_to_apply(check, error);
        if (count == 0)
            return true;
        g_autofree char *sample = sample_sql(tx->state, check);
        g_autoptr(Rows) rows = db_query(tx->db, error, "SELECT %s FROM %s %s%N LIMIT %d", sample, from,
                                        check->kind == CHECK_UNIQUE ? "ORDER BY " : "",
                                        check->kind == CHECK_UNIQUE ? check->columns : NULL, SAMPLE_ROWS);
        if (!rows)
            return false;
        while (rows_next(rows)) {
            g_autofree char *text = rows_text(rows, 0);
            json_array_append_new(samples, json_text(text));
        }
    }
    *failure =
        json_pack("{s:s, s:I, s:O}", "rule", check->text, "count", (json_int_t)count, "samples", samples);
    return true;
}

/* The failures of several checks, as one problem. */
typedef struct {
    json_t *failures;
    GString *message;
    int line;
} Report;

static void report_clear(Report *report)
{
    json_decref(report->failures);
    g_string_free(report->message, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Report, report_clear)

static bool report_on(Report *report, const Transaction *tx, const Check *check, const CheckOptions *options,
                      GError **error)
{
    json_t *failure = NULL;
    if (!judge(tx, check, options, &failure, error))
        return false;
    if (failure) {
        g_autofree char *rows = count_of(json_get_int(failure, "count"), "row");
        g_string_append_printf(report->message, "%s`%s` fails %s %s", report->message->len ? "; " : "",
                               check->text, check->kind == CHECK_MIN_ROWS ? "with" : "for", rows);
        report->line = report->line ? report->line : check->line;
        json_array_append_new(report->failures, failure);
    }
    return true;
}

static bool report_on_key(Report *report, const Transaction *tx, GError **error)
{
    g_autofree char *names = strings_join(STRINGS(tx->state->key), ", ");
    g_autofree char *unique = g_strdup_printf("unique(%s)", names);
    g_autofree char *not_null = g_strdup_printf("not_null(%s)", names);
    GStrv key = tx->state->key;
    return report_on(report, tx, &(Check){.kind = CHECK_UNIQUE, .text = unique, .columns = key}, &ALL_ROWS,
                     error) &&
           report_on(report, tx, &(Check){.kind = CHECK_NOT_NULL, .text = not_null, .columns = key},
                     &ALL_ROWS, error);
}

static bool report_raise(const Report *report, GError **error)
{
    if (json_array_size(report->failures) == 0)
        return true;
    fail(error, PROBLEM_CHECK_FAILED, "%s", report->message->str);
    problem_fields(*error)->line = report->line;
    return problem_detail(*error, "failures", json_incref(report->failures));
}

/* A check that makes no sense for the table is a fault of the asset, whether it blocks or not. */
static bool put_off(Transaction *tx, const Check *check, GError **error)
{
    g_ptr_array_add(tx->advisory, (gpointer)check);
    return tx->state->rows == 0 || bind_check(tx, check, error);
}

bool checks_enforce(Transaction *tx, const CheckOptions *options, GError **error)
{
    g_auto(Report) report = {json_array(), g_string_new(NULL), 0};
    if (options->key_unproven && !report_on_key(&report, tx, error))
        return false;
    bool key_failed = report.message->len > 0;

    for (guint i = 0; options->checks && i < options->checks->len; i++) {
        const Check *check = options->checks->pdata[i];
        bool inconclusive = options->inconclusive && g_ptr_array_find(options->inconclusive, check, NULL);
        if ((options->more_to_come || inconclusive) && (!check->blocking || check->kind == CHECK_MIN_ROWS))
            continue;
        bool blocks = check->blocking && !inconclusive;
        if (!(blocks ? report_on(&report, tx, check, options, error) : put_off(tx, check, error)))
            return false;
    }
    if (report_raise(&report, error))
        return true;
    if (key_failed)
        problem_hint(*error,
                     "A key names one row, and is never NULL: remove these rows, or choose another key.");
    return false;
}

/* What a note of checks that held is about. */
static json_t *judged_table(const TableState *state)
{
    return json_pack("[I, I, s?, s?]", (json_int_t)state->version, (json_int_t)state->stamp_us, state->checks,
                     state->timezone);
}

/* The checks that the rows which this transaction left alone are known to meet. */
static GStrv held_before(const Transaction *tx, const json_t *earlier)
{
    g_autoptr(json_t) stored = judged_table(tx->stored);
    bool same = json_equal(json_object_get(earlier, "table"), stored) && tx->stored->tamper == TAMPER_NONE &&
                tx->logged && tx->state->log.reshaped <= tx->stored->version &&
                g_strcmp0(tx->stored->timezone, tx->state->timezone) == 0;
    return json_get_strings(same ? earlier : NULL, "held");
}

json_t *checks_warn(Transaction *tx, const json_t *earlier)
{
    g_auto(GStrv) known = held_before(tx, earlier);
    g_autofree char *fresh = sql_format(STAMP_COLUMN " > make_timestamptz(%D::BIGINT)", tx->stored->stamp_us);
    g_auto(GStrv) held = NULL;
    FOR_EACH (const Check, check, tx->advisory) {
        g_auto(Report) report = {json_array(), g_string_new(NULL), 0};
        g_autoptr(GError) error = NULL;
        /* A row's _file can change under the same stamp. */
        g_autofree char *text = g_ascii_strdown(check->text, -1);
        bool others_pass = strings_contain(STRINGS(known), check->fingerprint) && !strstr(text, FILE_COLUMN);
        CheckOptions options = {.fresh = others_pass ? fresh : NULL, .replaces = true};
        if (report_on(&report, tx, check, &options, &error) && report_raise(&report, &error)) {
            strings_add(&held, check->fingerprint);
            continue;
        }
        if (problem_is(error, PROBLEM_INTERRUPTED))
            return NULL;
        Problem *warning = problems_take(tx->warnings, &error);
        problem_fields(warning)->severity = SEVERITY_WARNING;
        if (problem_is(warning, PROBLEM_CHECK_FAILED))
            problem_hint(warning, "Correct the data or the code, or change the check.");
        problem_effect(
            warning, "%s",
            check->blocking
                ? "The preview has only a part of what this check depends on, so it may hold in a run."
                : "This check only warns: it stops no write.");
    }
    return held ? json_pack("{s:o, s:o}", "table", judged_table(tx->state), "held",
                            json_from_strings(STRINGS(held)))
                : NULL;
}
