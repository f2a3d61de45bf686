#include "run/ingest/order.h"

#include "run/ingest/since.h"

#define NUMBER_TYPE "DECIMAL(38,9)"

/* Dates whose text does not sort as they do: "31/01/2026", "Sat, 31 Jan 2026". */
#define MONTH_NAME                                                                        \
    "(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|" \
    "oct(ober)?|nov(ember)?|dec(ember)?)"
#define UNSORTED_DATE "(?i)^\\d\\d?[-./]\\d\\d?[-./]\\d\\d|(^|[ ,]|\\d[-/])" MONTH_NAME "[ ,./-]+\\d"

/* DuckDB reads an offset only right after the time, and last: not in "01:10:00 -0500 EST". */
#define LOOSE_OFFSET "(:\\d\\d(?:\\.\\d+)?) ?([-+]\\d\\d(?::?\\d\\d)?)(?: \\w+|\\[.*\\])?$"

#define OFFSET_FROM_UTC ":\\d\\d(?:\\.\\d+)? ?([-+][0:]*[1-9][\\d:]*)"

#define ENDS_IN_ZONE "(?i):\\d\\d([.,]\\d+)? ?(z|utc|gmt|[-+]\\d\\d)"

static char *instant_sql(const char *text_sql)
{
    return sql_format("TRY_CAST(regexp_replace(%s, %L, '\\1\\2') AS TIMESTAMPTZ)", text_sql, LOOSE_OFFSET);
}

/* `value` is SQL for the cursor's column, or for text. */
static char *comparable_sql(const CursorOrder *order, const char *value)
{
    bool as_instant = g_str_equal(order->column->type, "VARCHAR") && g_str_equal(order->type, "TIMESTAMPTZ");
    return as_instant ? instant_sql(value) : sql_format("TRY_CAST(%s AS %s)", value, order->type);
}

static bool fail_odd_value(const CursorOrder *order, Rows *rows, int column, const char *others,
                           GError **error)
{
    g_autofree char *value = rows_text(rows, column);
    fail(error, PROBLEM_CURSOR_INVALID, "the cursor `%s` holds %s, and also \"%.80s\"", order->column->name,
         others, value);
    problem_hint(*error, "They have no common order. %s in place of such values.",
                 order->ingest->code->database ? "Have `sql` give NULL" : "Yield null");
    return cursor_blame_option(order->ingest, *error);
}

static bool fail_source_order(const CursorOrder *order, const char *holds, const char *type, GError **error)
{
    fail(error, PROBLEM_CURSOR_INVALID, "the cursor `%s` holds %s", order->column->name, holds);
    problem_hint(*error, "Cast it to a %s with `sql`.", type);
    return cursor_blame_option(order->ingest, *error);
}

/* A text column may hold numbers or times all the same. One odd value among them would sort above all, and
 * stop every later fetch; ids of one width, such as hexadecimal ones, are no such mix. */
static bool order_text(CursorOrder *order, GError **error)
{
    g_autofree char *instant = instant_sql("v");
    g_autoptr(Rows) rows = db_query(
        order->db, error,
        "SELECT count(*) FILTER (is_time), min(v) FILTER (NOT is_time), count(*) FILTER (is_number),"
        "       min(v) FILTER (NOT is_number), min(length(v)) = max(length(v)),"
        "       min(v) FILTER (regexp_matches(v, %L)),"
        "       count(DISTINCT (v[11], regexp_extract(v, %L, 1))) FILTER (is_time AND length(v) > 10)"
        "FROM (SELECT v, regexp_matches(v, '^\\d{4}(-\\d\\d-\\d\\d|/\\d\\d/\\d\\d \\d\\d:)')"
        "               AND %s IS NOT NULL AS is_time,"
        "             regexp_matches(v, '^[-+]?\\d{1,29}(\\.\\d+)?$') AS is_number"
        "      FROM (SELECT %I AS v FROM %s UNION ALL SELECT %L::VARCHAR) WHERE v IS NOT NULL)",
        UNSORTED_DATE, OFFSET_FROM_UTC, instant, order->column->name, order->source,
        order->ingest->saved->cursor.text);
    if (!rows || !rows_next(rows))
        return false;
    bool times = rows_int(rows, 0), numbers = rows_int(rows, 2);
    if (times && !rows_is_null(rows, 1))
        return fail_odd_value(order, rows, 1, "times", error);
    if (numbers && !rows_is_null(rows, 3) && !rows_int(rows, 4))
        return fail_odd_value(order, rows, 3, "numbers", error);
    const DatabaseOption *database = order->ingest->code->database;
    if (database && rows_is_null(rows, 3) && !rows_int(rows, 4))
        return fail_source_order(order, "numbers as text, in which the source puts 10 before 9", "number",
                                 error);
    /* For SQLite, which has no other times than text, the worker's condition allows for this. */
    if (database && database->secret && rows_int(rows, 6) > 1)
        return fail_source_order(
            order, "times as text with several offsets or spellings, which the source does not order by time",
            "timestamp", error);
    g_autofree char *date = rows_text(rows, 5);
    if (date) {
        const char *name = order->column->name;
        fail(error, PROBLEM_CURSOR_INVALID,
             "the cursor `%s` holds dates such as \"%.80s\", whose text is in no order", name, date);
        problem_hint(*error,
                     "Pin their format, as in `columns: { %s: { type: \"TIMESTAMP\", format: \"%s\" } }`.",
                     name, "%d/%m/%Y %H:%M");
        return cursor_blame_option(order->ingest, *error);
    }
    order->type = times ? "TIMESTAMPTZ" : rows_is_null(rows, 3) ? NUMBER_TYPE : "VARCHAR";
    return true;
}

static bool choose_type(CursorOrder *order, GError **error)
{
    order->type = order->column->type;
    if (g_str_equal(order->type, "VARCHAR"))
        return order_text(order, error);
    if (g_regex_match_simple("^(\\w*INT\\w*|DOUBLE|FLOAT|DECIMAL.*\\)|DATE|TIMESTAMP[\\w ]*|UUID)$",
                             order->type, 0, 0))
        return true;
    fail(error, PROBLEM_CURSOR_INVALID, "the cursor `%s` holds %s values, which have no order to follow",
         order->column->name, order->type);
    return cursor_blame_option(order->ingest, *error);
}

bool cursor_order_choose(CursorOrder *order, GError **error)
{
    if (!choose_type(order, error))
        return false;
    g_autofree char *column = sql_format("%I", order->column->name);
    order->rank = comparable_sql(order, column);
    return true;
}

void cursor_order_clear(CursorOrder *order)
{
    g_free(order->rank);
}

char *cursor_order_literal(const CursorOrder *order, const char *text)
{
    const Pin *pin = cursor_format_pin(order->ingest);
    if (pin)
        return sql_format("try_strptime(%L, %L)::%s", text, pin->format, order->type);
    g_autofree char *literal = sql_format("%L::VARCHAR", text);
    return comparable_sql(order, literal);
}

char *cursor_order_moment(const CursorOrder *order, const char *value, const char *spelt)
{
    const char *type = order->type;
    const Pin *pin = cursor_format_pin(order->ingest);
    CursorUnit unit = order->ingest->code->cursor.unit;
    bool instants = g_str_equal(type, "TIMESTAMPTZ") || g_str_equal(type, "TIMESTAMP WITH TIME ZONE");
    if (instants && !pin)
        return sql_format("(epoch(%s) - if(regexp_matches(%s, %L), 0, %d))", value, spelt, ENDS_IN_ZONE,
                          DAY_S);
    if (g_str_has_prefix(type, "TIMESTAMP") || g_str_equal(type, "DATE"))
        return sql_format("(epoch(%s) - %d)", value, instants && pin_has_zone(pin) ? 0 : DAY_S);
    if (unit == CURSOR_UNIT_UNSTATED || g_str_equal(type, "VARCHAR") || g_str_equal(type, "UUID"))
        return g_strdup("NULL::DOUBLE");
    return sql_format("(%s::DOUBLE / %d)", value, unit == CURSOR_UNIT_MS ? 1000 : 1);
}

char *cursor_stored_sql(const CursorOrder *order, const char *value)
{
    bool time = g_regex_match_simple("^(DATE|TIMESTAMP)", order->column->type, 0, 0);
    return sql_format("%s::VARCHAR, floor(epoch(%s))::BIGINT", value, time ? value : "NULL::DATE");
}

bool cursor_take_stored(const CursorOrder *order, const Rows *rows, CursorValue *value, GError **error)
{
    const Ingest *ingest = order->ingest;
    char *text = rows_is_null(rows, 1)
                     ? rows_text(rows, 0)
                     : cursor_spell(ingest, rows_int(rows, 1), strstr(order->column->type, "ZONE"), error);
    if (text) {
        g_free(value->text);
        *value = (CursorValue){text, ingest->saved->cursor.quoted};
    }
    return !*error;
}
