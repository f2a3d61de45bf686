#include "run/ingest/cursor.h"

#include "load/names.h"
#include "run/ingest/ahead.h"
#include "run/ingest/repeats.h"
#include "run/ingest/since.h"

#define RAW_QUOTED_SQL "starts_with(" RAW_SQL ", '\"')"
#define RAW_TEXT_SQL "CASE WHEN " RAW_QUOTED_SQL " THEN " RAW_SQL " ->> '$' ELSE " RAW_SQL " END"

/* A field that no row has is a slip of the pen at first, and later a change of the source. An appended row
 * with no cursor would come again with every fetch. */
static bool check_presence(const Ingest *ingest, Transaction *tx, const Relation *relation, const char *name,
                           bool absent, GError **error)
{
    if (!absent && ingest->saved->mode != MODE_APPEND)
        return true;
    if (relation_require(relation, name, PROBLEM_CURSOR_INVALID, error))
        return true;
    if (absent && strchr(ingest->code->cursor.field, '.'))
        problem_hint(*error,
                     "A cursor cannot be nested: copy `%s` to a field of the row itself, and name that.",
                     ingest->code->cursor.field);
    if (!ingest->saved->cursor.text || ingest->saved->mode == MODE_APPEND)
        return cursor_blame_option(ingest, *error);
    Problem *warning = ingest_only_warn(tx->warnings, error);
    problem_effect(warning, "The rows are merged, and the cursor stays at %s.", ingest->saved->cursor.text);
    return true;
}

bool cursor_rank(const Ingest *ingest, Transaction *tx, const Relation *relation, CursorOrder *order,
                 GError **error)
{
    g_autofree char *name = name_clean(ingest->code->cursor.field);
    const Column *column = columns_find(relation->columns, name);
    bool absent = !column || strings_contain(STRINGS(relation->absent), column->name);
    if (relation->rows && !check_presence(ingest, tx, relation, name, absent, error))
        return false;
    *order = (CursorOrder){.ingest = ingest, .db = tx->db, .source = relation->source, .column = column};
    return absent || relation_nulls(relation, name) == relation->rows || cursor_order_choose(order, error);
}

/* Rows between the cursor and a later --from were never fetched, and must still be. */
static bool leaves_gap(const CursorOrder *order, const CursorValue *since, int64_t *gap, GError **error)
{
    const Ingest *ingest = order->ingest;
    if (!ingest->from || !ingest->saved->cursor.text)
        return true;
    g_autofree char *start = cursor_order_literal(order, since->text);
    g_autofree char *saved = cursor_order_literal(order, ingest->saved->cursor.text);
    return db_count(order->db, gap, error, "SELECT (%s > %s)::INTEGER", start, saved);
}

/* The row with the largest cursor above the saved one, of those that meet the condition: its text, whether
 * that is quoted, and its moment. NaN and infinity would sort above every value that is still to come. */
static Rows *query_largest(const CursorOrder *order, const FetchState *fetch, const char *condition,
                           GError **error)
{
    g_autofree char *ceiling = cursor_order_literal(order, fetch->ceiling);
    g_autofree char *saved = cursor_order_literal(order, order->ingest->saved->cursor.text);
    g_autofree char *moment = cursor_order_moment(order, "v", RAW_SQL);
    bool endless = g_regex_match_simple("^(DOUBLE|FLOAT|DATE|TIMESTAMP)", order->type, 0, 0);
    return db_query(
        order->db, error,
        "SELECT " RAW_TEXT_SQL ", " RAW_QUOTED_SQL ", %s FROM ("
        "  FROM (SELECT %s AS v, " RAW_SQL " FROM %s)"
        "  WHERE coalesce(v > %s, v IS NOT NULL) AND coalesce(v <= %s, true) %s AND %s ORDER BY v DESC, " RAW_SQL
        " DESC LIMIT 1)",
        moment, order->rank, order->source, saved, ceiling, endless ? "AND isfinite(v)" : "", condition);
}

static void take_value(CursorValue *value, const Rows *rows)
{
    cursor_value_clear(value);
    *value = (CursorValue){rows_text(rows, 0), rows_int(rows, 1)};
}

/* A source that stamps its rows as it sends them would be fetched from one place for good, unnoticed. */
static void explain_unmoved_cursor(const Ingest *ingest, const CursorOrder *order)
{
    g_autofree char *reason = ingest->step->result.reason;
    ingest->step->result.reason =
        g_strdup_printf("%s; the cursor stays, as every new `%s` is later than the start of the fetch",
                        reason, order->column->name);
}

static bool take_largest_before(Ingest *ingest, const CursorOrder *order, const FetchState *fetch,
                                GError **error)
{
    g_autofree char *moment = cursor_order_moment(order, "v", RAW_SQL);
    g_autofree char *passed = sql_format("%s <= %D / 1e6", moment, fetch->started_us);
    g_autoptr(Rows) rows = query_largest(order, fetch, passed, error);
    if (rows && rows_next(rows))
        take_value(&ingest->saved->cursor, rows);
    else if (rows && !ingest->committed_rows && !ingest->saved->checkpoint)
        explain_unmoved_cursor(ingest, order);
    return rows != NULL;
}

/* Without a key the cursor has to pass every row, or the next fetch would append it again. */
static bool take_largest(Ingest *ingest, Transaction *tx, const CursorOrder *order, const FetchState *fetch,
                         GError **error)
{
    g_autoptr(Rows) rows = query_largest(order, fetch, "true", error);
    if (!rows || !rows_next(rows))
        return rows != NULL;
    double moment_s = rows_is_null(rows, 2) ? 0 : rows_real(rows, 2);
    if (!ingest->key[0] || moment_s * G_USEC_PER_SEC <= (double)fetch->started_us) {
        take_value(&ingest->saved->cursor, rows);
        return true;
    }
    g_autofree char *largest = rows_text(rows, 0);
    return take_largest_before(ingest, order, fetch, error) &&
           (moment_s <= (double)ahead_limit_s() || ahead_warn_of_rows(order, tx, largest, error));
}

/* A row that is edited during a fetch moves to its end, and those behind it move up: one of them may slip
 * onto a page that has been read. A run that is looking back already heeds only edits that are new to it, or
 * a source that lists every version of a row would be fetched from there for good. */
static bool note_shift(Ingest *ingest, const CursorOrder *order, const char *seen_until, GError **error)
{
    IngestState *saved = ingest->saved;
    g_autofree char *seen = cursor_order_literal(order, seen_until);
    g_autofree char *start = cursor_order_literal(order, cursor_start(saved)->text);
    g_autofree char *moment = cursor_order_moment(order, "\"#next\"", "NULL::VARCHAR");
    g_autoptr(Rows) rows = db_query(
        order->db, error,
        "SELECT " RAW_TEXT_SQL ", " RAW_QUOTED_SQL " FROM ("
        "  SELECT " RAW_SQL ", " RANK_SQL ", lead(" RANK_SQL " IGNORE NULLS)"
        "    OVER (PARTITION BY %N ORDER BY " ROW_SQL ") AS \"#next\" FROM " REPEATS_TABLE ") WHERE " RANK_SQL
        " < \"#next\" AND " RANK_SQL " < %s"
        "  AND (%s IS NULL OR (\"#next\" > %s AND coalesce(%s <= %D, true))) ORDER BY " RANK_SQL " LIMIT 1",
        STRINGS(ingest->key), start, seen, seen, moment, ahead_limit_s());
    if (rows && rows_next(rows))
        take_value(&saved->rewind, rows);
    return rows != NULL;
}

/* As note_shift, for rows that have been written. Those that a checkpoint found unchanged cannot be told from
 * older ones. */
bool cursor_note_repeats(Ingest *ingest, Transaction *tx, const CursorOrder *order, const FetchState *fetch,
                         GError **error)
{
    const Column *stored = order->rank ? columns_find(tx->state->columns, order->column->name) : NULL;
    if (!stored || tx->state->stamp_us == fetch->stamp_us || !ingest->builds_on_rows ||
        !g_str_equal(stored->type, order->column->type))
        return true;
    g_autofree char *start = cursor_order_literal(order, cursor_start(ingest->saved)->text);
    g_autofree char *spelling = cursor_stored_sql(order, "\"#value\"");
    Strings key = STRINGS(ingest->key);
    g_autoptr(Rows) rows =
        db_query(order->db, error,
                 "SELECT %s FROM (SELECT %N, %I AS \"#value\", %s AS " RANK_SQL " FROM %s"
                 "                WHERE " STAMP_COLUMN " > make_timestamptz(%D))"
                 "JOIN (SELECT %N, %s AS \"#next\" FROM %s) USING (%N)"
                 "WHERE " RANK_SQL " < \"#next\" AND " RANK_SQL " < %s ORDER BY " RANK_SQL " LIMIT 1",
                 spelling, key, stored->name, order->rank, tx->table, fetch->stamp_us, key, order->rank,
                 order->source, key, start);
    return rows && (!rows_next(rows) || cursor_take_stored(order, rows, &ingest->saved->rewind, error));
}

static bool move_cursor(Ingest *ingest, Transaction *tx, const CursorOrder *order, const FetchState *fetch,
                        GError **error)
{
    const CursorValue *cursor = &ingest->saved->cursor;
    int64_t gap = 0;
    if (!leaves_gap(order, &fetch->since, &gap, error))
        return false;
    if (gap) {
        g_free(ingest->step->result.reason);
        ingest->step->result.reason =
            g_strdup_printf("fetched since %s; the cursor stays at %s, so that no row is missed",
                            fetch->since.text, cursor->text);
        return true;
    }
    /* A lookback that cannot apply is told now, and not by the next run. */
    g_auto(CursorValue) next = {0};
    return take_largest(ingest, tx, order, fetch, error) &&
           (!cursor->text || cursor_look_back(ingest, cursor, &next, error));
}

bool cursor_advance(Ingest *ingest, Transaction *tx, const CursorOrder *order, const FetchState *fetch,
                    const char *seen_until, bool repeated, GError **error)
{
    if (order->rank && !(move_cursor(ingest, tx, order, fetch, error) &&
                         (!repeated || note_shift(ingest, order, seen_until, error))))
        return false;
    return ingest->key[0] || ahead_warn_of_append(ingest, tx, error);
}
