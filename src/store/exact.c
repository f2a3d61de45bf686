#include "store/exact.h"

#include "duck/quote.h"
#include "duck/type.h"
#include "store/state.h"

static bool is(const Column *column, const char *type)
{
    return g_str_equal(column->type, type);
}

/* A list, struct or map that holds something for which equality is too loose. Lists of FLOAT are not among
 * them: embeddings are too long to compare as text for the sake of a signed zero. */
static bool is_loosely_nested(const Column *column)
{
    const char *type = column->type;
    return strpbrk(type, "[(") &&
           (strstr(type, "VARCHAR") || strstr(type, "INTERVAL") || strstr(type, "DOUBLE"));
}

char *exact_value(const Column *column, const char *value)
{
    return is(column, "VARCHAR") ? sql_format("(%s COLLATE \"binary\")", value) : g_strdup(value);
}

static void add_form(GStrvBuilder *forms, const char *format, const char *value)
{
    g_autofree char *form = sql_format(format, value, value);
    g_strv_builder_add(forms, form);
}

GStrv exact_forms(const Column *column, const char *value, Tolerance tolerance)
{
    g_autoptr(GStrvBuilder) forms = g_strv_builder_new();
    if (is(column, "JSON") && tolerance.json_unordered) {
        /* json_normalize sorts keys, but reads numbers as doubles, so the long ones are compared as text. */
        add_form(forms, "json_normalize(%s)::VARCHAR", value);
        add_form(forms, "list_sort(regexp_extract_all(%s, '[0-9.]{16,}'))", value);
        return g_strv_builder_end(forms);
    }
    add_form(forms, "%s", value);
    if (type_is_float(column->type))
        add_form(forms, "(%s = 0 AND signbit(%s))", value);
    if (is(column, "INTERVAL") || is_loosely_nested(column))
        add_form(forms, "%s::VARCHAR", value);
    return g_strv_builder_end(forms);
}

char *exact_same(const Column *column, const char *a, const char *b, Tolerance tolerance)
{
    if (is(column, "DOUBLE") && tolerance.float_tolerance)
        return sql_format(
            "(%s IS NOT DISTINCT FROM %s OR"
            " coalesce(isfinite(%s) AND isfinite(%s) AND abs(%s - %s) <= 1e-12 * abs(%s), false))",
            a, b, a, b, a, b, b);

    g_auto(GStrv) a_forms = exact_forms(column, a, tolerance);
    g_auto(GStrv) b_forms = exact_forms(column, b, tolerance);
    g_autoptr(GString) same = g_string_new(NULL);
    for (int i = 0; a_forms[i]; i++)
        sql_item(same, " AND ", "%s IS NOT DISTINCT FROM %s", a_forms[i], b_forms[i]);
    if (is(column, "JSON") && tolerance.json_unordered) /* most pairs are settled without parsing either */
        return sql_format("CASE WHEN %s::VARCHAR IS NOT DISTINCT FROM %s::VARCHAR THEN true"
                          " WHEN %s IS NULL OR %s IS NULL THEN false ELSE %s END",
                          a, b, a, b, same->str);
    return g_strdup(same->str);
}

char *same_key(Strings key, const char *a, const char *b)
{
    GString *sql = g_string_new(NULL);
    FOR_EACH_STRING (name, key)
        sql_item(sql, " AND ", "%s.%I = %s.%I", a, name, b, name);
    return g_string_free(sql, FALSE);
}

char *same_values(Strings columns, const char *a, const char *b)
{
    GString *sql = g_string_new(NULL);
    FOR_EACH_STRING (name, columns)
        sql_item(sql, " AND ", "%s.%I IS NOT DISTINCT FROM %s.%I", a, name, b, name);
    return g_string_free(sql, FALSE);
}

char *multiset_surplus(const Columns *columns, const char *a, const char *b, Tolerance tolerance)
{
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(GString) groups = g_string_new(NULL);
    FOR_EACH (const Column, column, columns) {
        g_autofree char *value = sql_format("_both.%I", column->name);
        g_auto(GStrv) forms = exact_forms(column, value, tolerance);
        FOR_EACH_STRING (form, forms)
            sql_item(groups, ", ", "%s", form);
        /* A group's own value may be another that DuckDB holds equal, such as 0.0 for -0.0. */
        sql_append(values, !forms[1] ? "%s AS %I, " : "first(%s) AS %I, ", value, column->name);
    }
    return sql_format("SELECT %s sum(_both." STAMP_COLUMN ")::BIGINT AS " STAMP_COLUMN
                      " FROM (SELECT *, 1 AS " STAMP_COLUMN
                      " FROM %s UNION ALL SELECT *, -1 FROM %s) AS _both"
                      " GROUP BY %s HAVING sum(_both." STAMP_COLUMN ") <> 0",
                      values->str, a, b, groups->str);
}
