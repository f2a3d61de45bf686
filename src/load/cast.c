#include "load/cast.h"

#include "duck/quote.h"
#include "duck/vector.h"

#define DATE_PATTERN "\\d{4}-\\d\\d-\\d\\d"
#define TIME_PATTERN "\\d\\d?:\\d\\d(:\\d\\d(\\.\\d{1,6}0*)?)?"
#define OFFSET_PATTERN "(Z|[-+]\\d\\d(:?\\d\\d)?)"
#define WHOLE_PATTERN "-?(0|[1-9]\\d*)"
#define NUMBER_PATTERN WHOLE_PATTERN "(\\.\\d+)?([eE][-+]?\\d+)?"

/* Other abbreviations name several zones, or a zone whose offset is not theirs all year. */
#define ZONE_PATTERN "\\b((UTC|GMT)([-+][\\d:]+)?|[EHJM]ST|[A-Z][A-Za-z]+(/[A-Z][\\w+-]+)+)\\b"

typedef struct {
    Cast cast;
    Storage *from, *to;
    char *value;
} ResolvedCast;

static bool is_fraction(const Storage *storage)
{
    return storage->kind == STORAGE_DECIMAL || storage->kind == STORAGE_FLOAT ||
           storage->kind == STORAGE_DOUBLE;
}

static bool is_nested(const Storage *storage)
{
    return storage->members->len > 0;
}

static bool is_datetime(const Storage *storage)
{
    return storage->kind >= STORAGE_DATE && storage->kind <= STORAGE_TIMESTAMPTZ;
}

/* A JSON scalar goes on as its text, and so does whatever a format is to read. */
static ResolvedCast resolve(const Cast *cast, const char *value)
{
    ResolvedCast resolved = {*cast, storage_of(cast->from), storage_of(cast->to), NULL};
    if (is_datetime(resolved.from) || g_str_equal(cast->from, cast->to))
        resolved.cast.format = NULL;
    bool unwraps =
        resolved.from->kind == STORAGE_JSON && resolved.to->kind != STORAGE_JSON && !is_nested(resolved.to);
    resolved.value = unwraps                ? sql_format("(%s ->> '$')", value)
                     : resolved.cast.format ? sql_format("CAST(%s AS VARCHAR)", value)
                                            : g_strdup(value);
    if (unwraps || resolved.cast.format) {
        storage_free(resolved.from);
        resolved.from = storage_of(resolved.cast.from = "VARCHAR");
    }
    return resolved;
}

static void resolved_clear(ResolvedCast *resolved)
{
    storage_free(resolved->from);
    storage_free(resolved->to);
    g_free(resolved->value);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ResolvedCast, resolved_clear)

/* Between kinds of fractions the digits count, not the bits: the DOUBLE 0.1 is the DECIMAL 0.1. */
static bool goes_by_digits(const ResolvedCast *resolved)
{
    return is_fraction(resolved->from) && is_fraction(resolved->to) &&
           resolved->from->kind != resolved->to->kind &&
           (resolved->from->kind == STORAGE_DECIMAL || resolved->to->kind == STORAGE_DECIMAL);
}

static char *resolved_sql(const ResolvedCast *resolved)
{
    const Cast *cast = &resolved->cast;
    if (cast->format)
        return sql_format("CAST(strptime(%s, %L) AS %s)", resolved->value, cast->format, cast->to);
    if (g_str_equal(cast->from, cast->to) && !resolved->to->spelled)
        return g_strdup(resolved->value);
    if (resolved->to->kind == STORAGE_JSON && resolved->from->kind != STORAGE_VARCHAR)
        return sql_format("to_json(%s)", resolved->value);
    if (resolved->to->kind == STORAGE_VARCHAR && is_nested(resolved->from))
        return sql_format("CAST(to_json(%s) AS VARCHAR)", resolved->value);
    if (resolved->to->kind == STORAGE_BLOB && resolved->from->kind == STORAGE_VARCHAR)
        return sql_format("encode(%s)", resolved->value);
    if (is_nested(resolved->to) && resolved->from->kind == STORAGE_VARCHAR)
        return sql_format("CAST(CAST(%s AS JSON) AS %s)", resolved->value, cast->to);
    return sql_format("CAST(%s%s AS %s)", resolved->value, goes_by_digits(resolved) ? "::VARCHAR" : "",
                      cast->to);
}

char *cast_sql(const Cast *cast, const char *value)
{
    g_auto(ResolvedCast) resolved = resolve(cast, value);
    return resolved_sql(&resolved);
}

/* What is left of a number without its sign, point, exponent and outer zeros. Rounding changes it. */
static char *digits_sql(const char *value)
{
    return sql_format("trim(regexp_replace(CAST(%s AS VARCHAR), '[eE].*|[-.]', '', 'g'), '0')", value);
}

static char *same_digits_sql(const char *value, const char *result)
{
    g_autofree char *before = digits_sql(value);
    g_autofree char *after = digits_sql(result);
    return sql_format("%s = %s", before, after);
}

static const char *pattern_of(const ResolvedCast *resolved)
{
    switch (resolved->to->kind) {
    case STORAGE_DATE:
        return DATE_PATTERN "([T ]00:00(:00(\\.0+)?)?Z?)?";
    case STORAGE_TIMESTAMP:
        return resolved->to->scale < 6 ? NULL : DATE_PATTERN "([T ]" TIME_PATTERN ")?";
    case STORAGE_TIMESTAMPTZ:
        return DATE_PATTERN "([T ]" TIME_PATTERN OFFSET_PATTERN "?)?";
    default:
        break;
    }
    if (!resolved->cast.lenient)
        return NULL;
    if (g_str_equal(resolved->cast.to, "TIME"))
        return TIME_PATTERN;
    return g_str_equal(resolved->cast.to, "TIME WITH TIME ZONE") ? TIME_PATTERN OFFSET_PATTERN : NULL;
}

/* A condition under which text, once cast, still says the same. */
static char *text_lossless_sql(const ResolvedCast *resolved, const char *result)
{
    StorageKind kind = resolved->to->kind;
    const char *pattern = pattern_of(resolved);
    if (pattern)
        return sql_format("regexp_full_match(%s, %L)", resolved->value, pattern);
    if (kind == STORAGE_INTEGER || is_fraction(resolved->to)) {
        g_autofree char *same = same_digits_sql(resolved->value, result);
        return sql_format("regexp_full_match(%s, %L) AND %s", resolved->value,
                          resolved->cast.decimal_comma ? WHOLE_PATTERN : NUMBER_PATTERN, same);
    }
    bool any_spelling = resolved->cast.lenient &&
                        strings_contain((const char *[]){"UUID", "INTERVAL", NULL}, resolved->cast.to);
    if (any_spelling || kind == STORAGE_BOOLEAN || kind == STORAGE_JSON || kind == STORAGE_BLOB)
        return g_strdup("true");
    return sql_format("CAST(%s AS VARCHAR) = %s", result, resolved->value);
}

/* A condition under which the instant shows the time that was written: not one that its zone's clocks
 * skipped. A day still has a start. */
static char *clock_lossless_sql(const ResolvedCast *resolved, const char *result, const char *parsed)
{
    const char *format = resolved->cast.format;
    if (strstr(format, "%Z")) {
        g_autofree char *zone =
            sql_format("nullif(regexp_extract(%s, %L), '')", resolved->value, ZONE_PATTERN);
        return sql_format("timezone(%s, %s) = timezone('UTC', strptime(replace(%s, %s, 'UTC'), %L))", zone,
                          result, resolved->value, zone, format);
    }
    bool local = resolved->to->kind == STORAGE_TIMESTAMPTZ && !strstr(format, "%z") &&
                 g_regex_match_simple("%-?[HIcTX]", format, 0, 0);
    return local ? sql_format("CAST(%s AS TIMESTAMP) = %s", result, parsed) : g_strdup("true");
}

/* strptime takes 24 for a year of four digits, and the words "epoch" and "infinity" for a day in 1900. */
static char *format_lossless_sql(const ResolvedCast *resolved, const char *result)
{
    const char *value = resolved->value;
    if (!is_datetime(resolved->to))
        return sql_format("regexp_matches(%s, '\\d')", value);
    g_autofree char *parsed = sql_format("strptime(%s, %L)", value, resolved->cast.format);
    g_autofree char *clock = clock_lossless_sql(resolved, result, parsed);
    return sql_format("%s = %s AND %s AND CASE WHEN year(%s) > 1900 THEN true"
                      "  WHEN year(%s) >= 1000 THEN regexp_matches(%s, '\\d')"
                      "  ELSE contains(%s, lpad(greatest(year(%s), 1)::VARCHAR, 4, '0')) END",
                      result, parsed, clock, parsed, parsed, value, value, parsed);
}

static bool is_embedding(const Storage *storage)
{
    return storage->kind == STORAGE_ARRAY && storage_member(storage, 0)->kind == STORAGE_FLOAT;
}

static char *lossless_sql(const ResolvedCast *resolved, const char *result)
{
    const Cast *cast = &resolved->cast;
    bool from_text = resolved->from->kind == STORAGE_VARCHAR || resolved->from->kind == STORAGE_JSON;
    if (cast->format)
        return format_lossless_sql(resolved, result);
    if (g_str_equal(cast->from, cast->to) || is_embedding(resolved->to))
        return g_strdup("true");
    if (from_text && is_nested(resolved->to))
        return sql_format("json_contains(to_json(%s), %s) AND json_contains(%s, to_json(%s))", result,
                          resolved->value, resolved->value, result);
    if (from_text)
        return text_lossless_sql(resolved, result);
    if (resolved->from->kind == STORAGE_TIMESTAMPTZ && resolved->to->kind == STORAGE_TIMESTAMP)
        return g_strdup("false");
    if (goes_by_digits(resolved))
        return same_digits_sql(resolved->value, result);
    g_autofree char *back = sql_format("CAST(%s AS %s) = %s", result, cast->from, resolved->value);
    if (resolved->from->kind != STORAGE_DOUBLE || resolved->to->kind != STORAGE_FLOAT)
        return g_steal_pointer(&back);
    g_autofree char *same = same_digits_sql(resolved->value, result);
    return sql_format("(%s OR %s)", back, same);
}

char *cast_changes_sql(const Cast *cast, const char *value)
{
    g_auto(ResolvedCast) resolved = resolve(cast, value);
    bool same_type = g_str_equal(resolved.cast.from, resolved.cast.to);
    bool holds_all = resolved.to->kind == STORAGE_VARCHAR ||
                     (resolved.to->kind == STORAGE_JSON && resolved.from->kind != STORAGE_VARCHAR);
    if (holds_all || (same_type && !resolved.to->spelled))
        return NULL;
    g_autofree char *result = resolved_sql(&resolved);
    g_autofree char *lossless = lossless_sql(&resolved, result);
    return sql_format("%s IS NOT NULL AND TRY(%s IS NOT NULL AND %s) IS NOT TRUE", resolved.value, result,
                      lossless);
}
