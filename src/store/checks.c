#include "store/checks.h"

#include "sql/check_report.h"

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

/* SQL for a row as one line. */
static char *sample_sql(const TableState *state, const Check *check)
{
    g_auto(GStrv) shown = check_sample_columns(check, state->columns, STRINGS(state->key));
    GString *sql = g_string_new("concat_ws(', ', NULL");
    FOR_EACH_STRING (name, shown)
        sql_append(
            sql,
            ", %L || ' = ' || CASE WHEN length(%I::VARCHAR) > %d THEN '(' || length(%I::VARCHAR) || ' characters)'"
            " ELSE coalesce(%I::VARCHAR, 'NULL') END",
            name, name, CHECK_SAMPLE_CHARACTERS, name, name);
    return g_string_free(g_string_append_c(sql, ')'), FALSE);
}

static bool bind_check(const Transaction *tx, const Check *check, GError **error)
{
    g_autoptr(Columns) columns = columns_stamped(tx->state->columns);
    return check_bind(check, tx->db, checked_table(tx), columns, error);
}

static bool fail_to_apply(const Check *check, GError **error)
{
    problem_fields(*error)->line = check->line;
    return problem_reword(*error, "the check `%s` cannot be applied: %s", check->text, (*error)->message);
}

/* Adds to the report if the check does not hold. */
static bool report_on(CheckReport *report, const Transaction *tx, const Check *check,
                      const CheckOptions *options, GError **error)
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
        g_autoptr(Rows) rows =
            db_query(tx->db, error, "SELECT %s FROM %s %s%N LIMIT %d", sample, from,
                     check->kind == CHECK_UNIQUE ? "ORDER BY " : "",
                     check->kind == CHECK_UNIQUE ? check->columns : NULL, CHECK_SAMPLE_ROWS);
        if (!rows)
            return false;
        while (rows_next(rows)) {
            g_autofree char *text = rows_text(rows, 0);
            json_array_append_new(samples, json_text(text));
        }
    }
    check_report_add(report, check, count, samples);
    return true;
}

static bool report_on_key(CheckReport *report, const Transaction *tx, GError **error)
{
    g_autoptr(GPtrArray) checks = key_checks(STRINGS(tx->state->key));
    FOR_EACH (const Check, check, checks)
        if (!report_on(report, tx, check, &ALL_ROWS, error))
            return false;
    report->key_failed = report->failures != NULL;
    return true;
}

/* A check that makes no sense for the table is a fault of the asset, whether it blocks or not. */
static bool put_off(Transaction *tx, const Check *check, GError **error)
{
    g_ptr_array_add(tx->advisory, (gpointer)check);
    return tx->state->rows == 0 || bind_check(tx, check, error);
}

bool checks_enforce(Transaction *tx, const CheckOptions *options, GError **error)
{
    g_auto(CheckReport) report = {0};
    if (options->key_unproven && !report_on_key(&report, tx, error))
        return false;

    for (guint i = 0; options->checks && i < options->checks->len; i++) {
        const Check *check = options->checks->pdata[i];
        bool inconclusive = options->inconclusive && g_ptr_array_find(options->inconclusive, check, NULL);
        if ((options->more_to_come || inconclusive) && (!check->blocking || check->kind == CHECK_MIN_ROWS))
            continue;
        bool blocks = check->blocking && !inconclusive;
        if (!(blocks ? report_on(&report, tx, check, options, error) : put_off(tx, check, error)))
            return false;
    }
    return check_report_raise(&report, error);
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
        g_auto(CheckReport) report = {0};
        g_autoptr(GError) error = NULL;
        /* A row's _file can change under the same stamp. */
        g_autofree char *text = g_ascii_strdown(check->text, -1);
        bool others_pass = strings_contain(STRINGS(known), check->fingerprint) && !strstr(text, FILE_COLUMN);
        CheckOptions options = {.fresh = others_pass ? fresh : NULL, .replaces = true};
        if (report_on(&report, tx, check, &options, &error) && check_report_raise(&report, &error)) {
            strings_add(&held, check->fingerprint);
            continue;
        }
        if (problem_is(error, PROBLEM_INTERRUPTED))
            return NULL;
        check_warn(check, tx->warnings, &error);
    }
    return held ? json_pack("{s:o, s:o}", "table", judged_table(tx->state), "held",
                            json_from_strings(STRINGS(held)))
                : NULL;
}
