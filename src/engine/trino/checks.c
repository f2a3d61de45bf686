/* Checks and keys, in Trino's SQL. */
#include "engine/trino/scope.h"
#include "engine/trino/tokens.h"
#include "engine/trino/values.h"
#include "sql/check_report.h"
#include "sql/explain.h"

/* The columns as terms to group or join by, or else to test for NULL. */
static char *terms(const Columns *columns, Strings names, const char *separator, const char *suffix)
{
    GString *sql = g_string_new(NULL);
    FOR_EACH_STRING (name, names) {
        g_autoptr(Type) type = type_parse(columns_find(columns, name)->type);
        g_autofree char *value = sql_format("%I", name);
        g_autofree char *identity = value_identity(type, value);
        sql_item(sql, separator, "%s%s", identity, suffix);
    }
    return g_string_free(sql, FALSE);
}

/* What follows FROM in a query for the rows that break the check. */
static char *offenders(const EngineTable *table, const Check *check)
{
    if (check->kind == CHECK_EXPRESSION) {
        g_autofree char *condition = trino_statement(check->text);
        return sql_format("%I WHERE NOT (\n%s)", table->name, condition);
    }
    g_autofree char *any_null = terms(table->columns, STRINGS(check->columns), " OR ", " IS NULL");
    if (check->kind == CHECK_NOT_NULL)
        return sql_format("%I WHERE %s", table->name, any_null);
    g_autofree char *group = terms(table->columns, STRINGS(check->columns), ", ", "");
    return sql_format("(SELECT *, count(*) OVER (PARTITION BY %s) AS _croft_twins FROM %I WHERE NOT (%s))"
                      " WHERE _croft_twins > 1",
                      group, table->name, any_null);
}

static bool add_samples(Engine *engine, const EngineTable *table, const char *with, const Check *check,
                        json_t *samples, GError **error)
{
    g_auto(GStrv) shown = check_sample_columns(check, table->columns, table->key);
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH_STRING (name, shown) {
        if (g_str_equal(name, STAMP_COLUMN))
            continue;
        g_autoptr(Type) type = type_parse(columns_find(table->columns, name)->type);
        g_autofree char *value = sql_format("%I", name);
        g_autofree char *text = value_text(type, value);
        sql_item(
            values, ", ",
            "%L || ' = ' || IF(length(%s) > %d, format('(%%d characters)', length(%s)), coalesce(%s, 'NULL'))",
            name, text, CHECK_SAMPLE_CHARACTERS, text, text);
    }
    g_autofree char *from = offenders(table, check);
    g_autoptr(json_t) rows =
        trino_rows(engine, error, "%sSELECT array_join(ARRAY[%s], ', ') FROM %s LIMIT %d", with, values->str,
                   from, CHECK_SAMPLE_ROWS);
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_append(samples, json_array_get(json_array_get(rows, i), 0));
    return rows != NULL;
}

/* What follows SELECT in a query for their number. Grouping needs far less of the cluster's memory than the
 * window that finds the rows themselves. */
static char *offender_count(const EngineTable *table, const Check *check)
{
    g_autofree char *from = offenders(table, check);
    if (check->kind != CHECK_UNIQUE)
        return sql_format("count(*) FROM %s", from);
    g_autofree char *known = terms(table->columns, STRINGS(check->columns), " AND ", " IS NOT NULL");
    g_autofree char *group = terms(table->columns, STRINGS(check->columns), ", ", "");
    return sql_format("sum(n) FROM (SELECT count(*) AS n FROM %I WHERE %s GROUP BY %s) WHERE n > 1",
                      table->name, known, group);
}

/* An error with a place is the analyser's, and one without is a value's. */
static bool explain(const EngineTable *table, const Check *check, Problem *problem)
{
    if (!trino_refused(problem))
        return false;
    if (problem_is(problem, PROBLEM_UNKNOWN_COLUMN)) {
        g_auto(GStrv) quoted = g_strsplit(problem->message, "'", 3), names = columns_names(table->columns);
        problem_hint(problem, "A check can name the columns that the SELECT gives.");
        problem_suggest(problem, quoted[1] ? quoted[1] : "", STRINGS(names));
    } else if (problem_fields(problem)->line) {
        problem_recode(problem, PROBLEM_CHECK_INVALID);
        problem_hint(problem, "Write one condition, in Trino's SQL; `croft docs checks` shows the forms.");
    }
    problem_reword(problem, "the check `%s` cannot be applied: %s", check->text, problem->message);
    return problem_at(problem, NULL, check->line, 0);
}

static bool require_columns(const EngineTable *table, const Check *check, GError **error)
{
    g_autofree char *subject = g_strdup_printf("the check `%s`", check->text);
    return columns_require(table->columns, STRINGS(check->columns), subject, error) ||
           problem_at(*error, NULL, check->line, 0);
}

bool engine_check_bind(Engine *engine, const EngineTable *table, const EngineScope *scope, const Check *check,
                       GError **error)
{
    g_autoptr(Columns) columns = columns_stamped(table->columns);
    EngineTable stamped = {table->name, columns, table->key};
    g_autofree char *with = require_columns(&stamped, check, error) ? scope_sql(engine, scope, error) : NULL;
    if (!with || check->kind != CHECK_EXPRESSION)
        return with != NULL;
    g_autofree char *from = offenders(&stamped, check);
    return trino_run(engine, error, "%sSELECT 1 FROM %s LIMIT 0", with, from) ||
           explain(table, check, *error);
}

bool engine_check_count(Engine *engine, const EngineTable *table, const EngineScope *scope,
                        const Check *check, int64_t *count, GError **error)
{
    g_autoptr(Columns) columns = columns_stamped(table->columns);
    EngineTable stamped = {table->name, columns, table->key};
    g_autofree char *with = require_columns(&stamped, check, error) ? scope_sql(engine, scope, error) : NULL;
    if (!with)
        return false;
    g_autofree char *counted = offender_count(&stamped, check);
    return trino_count(engine, count, error, "%sSELECT %s", with, counted) || explain(table, check, *error);
}

bool engine_check_sample(Engine *engine, const EngineTable *table, const EngineScope *scope,
                         const Check *check, json_t *samples, GError **error)
{
    g_autoptr(Columns) columns = columns_stamped(table->columns);
    g_autofree char *with = scope_sql(engine, scope, error);
    return with && (add_samples(engine, &(EngineTable){table->name, columns, table->key}, with, check,
                                samples, error) ||
                    explain(table, check, *error));
}

bool engine_count_offenders(Engine *engine, const EngineTable *table, const EngineScope *scope,
                            const GPtrArray *checks, int64_t *counts, GError **error)
{
    g_autoptr(Columns) columns = columns_stamped(table->columns);
    g_autoptr(GString) selects = g_string_new(NULL);
    FOR_EACH (const Check, check, checks) {
        g_autoptr(GError) told_by_engine_check_count = NULL;
        if (check->kind == CHECK_MIN_ROWS ||
            !columns_require(columns, STRINGS(check->columns), "", &told_by_engine_check_count))
            continue;
        g_autofree char *counted = offender_count(&(EngineTable){table->name, columns, table->key}, check);
        sql_item(selects, "\nUNION ALL ", "SELECT %d, %s", (int)check_index, counted);
    }
    g_autofree char *with = scope_sql(engine, scope, error);
    g_autoptr(json_t) rows =
        with && selects->len ? trino_rows(engine, error, "%s%s", with, selects->str) : NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        counts[CLAMP(trino_int(row, 0), 0, checks->len - 1)] = trino_int(row, 1);
    }
    return !*error;
}
