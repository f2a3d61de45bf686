#include "run/ingest/cursor.h"

#include "load/names.h"
#include "run/ingest/since.h"

#define NUMBER_TYPE "DECIMAL(38,9)"
#define RAW_QUOTED_SQL "starts_with(" RAW_SQL ", '\"')"
#define RAW_TEXT_SQL "CASE WHEN " RAW_QUOTED_SQL " THEN " RAW_SQL " ->> '$' ELSE " RAW_SQL " END"

/* Dates whose text does not sort as they do: "31/01/2026", "Sat, 31 Jan 2026". */
#define MONTH_NAME                                                                        \
    "(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|" \
    "oct(ober)?|nov(ember)?|dec(ember)?)"
#define UNSORTED_DATE "(?i)^\\d\\d?[-./]\\d\\d?[-./]\\d\\d|(^|[ ,]|\\d[-/])" MONTH_NAME "[ ,./-]+\\d"

/* DuckDB reads an offset only right after the time, and last: not in "01:10:00 -0500 EST". */
#define LOOSE_OFFSET "(:\\d\\d(?:\\.\\d+)?) ?([-+]\\d\\d(?::?\\d\\d)?)(?: \\w+|\\[.*\\])?$"

typedef struct {
    const Ingest *ingest;
    Db *db;
    const Relation *relation;
    const Column *column;
    const char *type; /* what values are compared as */
} Ordering;

static char *instant_sql(const char *text_sql)
{
    return sql_format("TRY_CAST(regexp_replace(%s, %L, '\\1\\2') AS TIMESTAMPTZ)", text_sql, LOOSE_OFFSET);
}

/* `value` is SQL for the cursor's column, or for text. */
static char *comparable_sql(const Ordering *ordering, const char *value)
{
    bool as_instant =
        g_str_equal(ordering->column->type, "VARCHAR") && g_str_equal(ordering->type, "TIMESTAMPTZ");
    return as_instant ? instant_sql(value) : sql_format("TRY_CAST(%s AS %s)", value, ordering->type);
}

static bool at_option(const Ingest *ingest, Problem *problem)
{
    return problem_at(problem, ingest->asset->file, code_option_line(ingest->asset, "incremental"), 0);
}

static bool fail_odd_value(const Ordering *ordering, Rows *rows, int column, const char *others,
                           GError **error)
{
    g_autofree char *value = rows_text(rows, column);
    fail(error, PROBLEM_CURSOR_INVALID, "the cursor `%s` holds %s, and also \"%.80s\"",
         ordering->column->name, others, value);
    problem_hint(*error, "They have no common order. Yield null in place of such values.");
    return at_option(ordering->ingest, *error);
}

/* A text column may hold numbers or times all the same. One odd value among them would sort above all, and
 * stop every later fetch; ids of one width, such as hexadecimal ones, are no such mix. */
static bool order_text(Ordering *ordering, GError **error)
{
    g_autofree char *instant = instant_sql("v");
    g_autoptr(Rows) rows =
        db_query(ordering->db, error,
                 "SELECT count(*) FILTER (is_time), min(v) FILTER (NOT is_time), count(*) FILTER (is_number),"
                 "       min(v) FILTER (NOT is_number), min(length(v)) = max(length(v)),"
                 "       min(v) FILTER (regexp_matches(v, %L))"
                 "FROM (SELECT v, regexp_matches(v, '^\\d{4}(-\\d\\d-\\d\\d|/\\d\\d/\\d\\d \\d\\d:)')"
                 "               AND %s IS NOT NULL AS is_time,"
                 "             regexp_matches(v, '^[-+]?\\d{1,29}(\\.\\d+)?$') AS is_number"
                 "      FROM (SELECT %I AS v FROM %s UNION ALL SELECT %L::VARCHAR) WHERE v IS NOT NULL)",
                 UNSORTED_DATE, instant, ordering->column->name, ordering->relation->source,
                 ordering->ingest->memory->cursor.text);
    if (!rows || !rows_next(rows))
        return false;
    bool times = rows_int(rows, 0), numbers = rows_int(rows, 2);
    if (times && !rows_is_null(rows, 1))
        return fail_odd_value(ordering, rows, 1, "times", error);
    if (numbers && !rows_is_null(rows, 3) && !rows_int(rows, 4))
        return fail_odd_value(ordering, rows, 3, "numbers", error);
    g_autofree char *date = rows_text(rows, 5);
    if (date) {
        const char *name = ordering->column->name;
        fail(error, PROBLEM_CURSOR_INVALID,
             "the cursor `%s` holds dates such as \"%.80s\", whose text is in no order", name, date);
        problem_hint(*error,
                     "Pin their format, as in `columns: { %s: { type: \"TIMESTAMP\", format: \"%s\" } }`.",
                     name, "%d/%m/%Y %H:%M");
        return at_option(ordering->ingest, *error);
    }
    ordering->type = times ? "TIMESTAMPTZ" : rows_is_null(rows, 3) ? NUMBER_TYPE : "VARCHAR";
    return true;
}

static bool choose_order(Ordering *ordering, GError **error)
{
    ordering->type = ordering->column->type;
    if (g_str_equal(ordering->type, "VARCHAR"))
        return order_text(ordering, error);
    if (g_regex_match_simple("^(\\w*INT\\w*|DOUBLE|FLOAT|DECIMAL.*\\)|DATE|TIMESTAMP[\\w ]*|UUID)$",
                             ordering->type, 0, 0))
        return true;
    fail(error, PROBLEM_CURSOR_INVALID, "the cursor `%s` holds %s values, which have no order to follow",
         ordering->column->name, ordering->type);
    return at_option(ordering->ingest, *error);
}

/* SQL for a value that is spelt as the source spells it. */
static char *value_sql(const Ordering *ordering, const char *text)
{
    const Pin *pin = cursor_format_pin(ordering->ingest);
    if (pin)
        return sql_format("try_strptime(%L, %L)::%s", text, pin->format, ordering->type);
    g_autofree char *literal = sql_format("%L::VARCHAR", text);
    return comparable_sql(ordering, literal);
}

/* Rows between the cursor and a later --from were never fetched, and must still be. */
static bool leaves_gap(const Ordering *ordering, const CursorValue *since, int64_t *gap, GError **error)
{
    const Ingest *ingest = ordering->ingest;
    if (!ingest->from || !ingest->memory->cursor.text)
        return true;
    g_autofree char *start = value_sql(ordering, since->text);
    g_autofree char *saved = value_sql(ordering, ingest->memory->cursor.text);
    return db_count(ordering->db, gap, error, "SELECT (%s > %s)::INTEGER", start, saved);
}

/* NaN and infinity would sort above every value that is still to come. */
static bool take_largest(const Ordering *ordering, const char *order, CursorValue *cursor, GError **error)
{
    g_autofree char *saved = value_sql(ordering, cursor->text);
    bool floats = g_str_equal(ordering->type, "DOUBLE") || g_str_equal(ordering->type, "FLOAT");
    g_autoptr(Rows) rows =
        db_query(ordering->db, error,
                 "SELECT " RAW_TEXT_SQL ", " RAW_QUOTED_SQL " FROM ("
                 "  SELECT %s AS v, " RAW_SQL " FROM %s"
                 ") WHERE coalesce(v > %s, v IS NOT NULL) %s ORDER BY v DESC, " RAW_SQL " DESC LIMIT 1",
                 order, ordering->relation->source, saved, floats ? "AND isfinite(v)" : "");
    if (rows && rows_next(rows)) {
        cursor_value_clear(cursor);
        *cursor = (CursorValue){rows_text(rows, 0), rows_int(rows, 1)};
    }
    return rows != NULL;
}

/* A field that no row has is a slip of the pen at first, and later a change of the source. An appended row
 * with no cursor would come again with every fetch. */
static bool check_presence(const Ingest *ingest, Transaction *tx, const Relation *relation, const char *name,
                           bool absent, GError **error)
{
    if (!absent && ingest->memory->mode != MODE_APPEND)
        return true;
    if (relation_require(relation, name, PROBLEM_CURSOR_INVALID, error))
        return true;
    if (absent && strchr(ingest->code->cursor.field, '.'))
        problem_hint(*error,
                     "A cursor cannot be nested: copy `%s` to a field of the row itself, and name that.",
                     ingest->code->cursor.field);
    if (!ingest->memory->cursor.text || ingest->memory->mode == MODE_APPEND)
        return at_option(ingest, *error);
    Problem *warning = ingest_only_warn(tx->warnings, error);
    problem_effect(warning, "The rows are merged, and the cursor stays at %s.", ingest->memory->cursor.text);
    return true;
}

static bool move_cursor(Ingest *ingest, const Ordering *ordering, const char *order, const CursorValue *since,
                        GError **error)
{
    CursorValue *cursor = &ingest->memory->cursor;
    int64_t gap = 0;
    if (!leaves_gap(ordering, since, &gap, error))
        return false;
    if (gap) {
        g_free(ingest->step->reason);
        ingest->step->reason = g_strdup_printf(
            "fetched since %s; the cursor stays at %s, so that no row is missed", since->text, cursor->text);
        return true;
    }
    /* A lookback that cannot apply is told now, and not by the next run. */
    g_auto(CursorValue) next = {0};
    return take_largest(ordering, order, cursor, error) &&
           (!cursor->text || cursor_look_back(ingest, cursor, &next, error));
}

char *cursor_advance(Ingest *ingest, Transaction *tx, const Relation *relation, const CursorValue *since,
                     GError **error)
{
    g_autofree char *name = name_clean(ingest->code->cursor.field);
    const Column *column = columns_find(relation->columns, name);
    bool absent = !column || strings_contain(STRINGS(relation->absent), column->name);
    if (relation->rows && !check_presence(ingest, tx, relation, name, absent, error))
        return NULL;
    if (absent || relation_nulls(relation, name) == relation->rows)
        return g_strdup(ROW_SQL " DESC");

    Ordering ordering = {.ingest = ingest, .db = tx->db, .relation = relation, .column = column};
    if (!choose_order(&ordering, error))
        return NULL;
    g_autofree char *value = sql_format("%I", column->name);
    g_autofree char *order = comparable_sql(&ordering, value);
    if (!move_cursor(ingest, &ordering, order, since, error))
        return NULL;
    return sql_format("%s DESC NULLS LAST, " ROW_SQL " DESC", order);
}
