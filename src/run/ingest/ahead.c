#include "run/ingest/ahead.h"

#include "base/words.h"
#include "load/names.h"
#include "run/ingest/since.h"

#define LOADED_SQL "epoch(" STAMP_COLUMN ")"

int64_t ahead_limit_s(void)
{
    return g_get_real_time() / G_USEC_PER_SEC + DAY_S;
}

bool ahead_warn_of_rows(const CursorOrder *order, Transaction *tx, const char *largest, GError **error)
{
    const Ingest *ingest = order->ingest;
    g_autofree char *moment = cursor_order_moment(order, order->rank, RAW_SQL);
    g_autofree char *key = ingest_key_text_sql(ingest);
    g_autoptr(Rows) rows =
        db_query(order->db, error, "SELECT count(*), arg_max(%s, %s) FROM %s WHERE %s > %D", key, order->rank,
                 order->source, moment, ahead_limit_s());
    if (!rows || !rows_next(rows))
        return false;
    g_autofree char *count = count_of(rows_int(rows, 0), "row");
    g_autofree char *farthest = rows_text(rows, 1);
    Problem *warning = problems_add(tx->warnings, SEVERITY_WARNING, PROBLEM_CURSOR_AHEAD,
                                    "`%s` is in the future in %s, as far as %s (%s)", order->column->name,
                                    count, largest, farthest);
    const char *cursor = ingest->saved->cursor.text;
    problem_effect(warning, "Such rows are loaded, and do not move the cursor, which %s%s.",
                   cursor ? "is at " : "has no value yet", cursor ? cursor : "");
    problem_detail(warning, "rows", json_integer(rows_int(rows, 0)));
    if (!cursor)
        problem_hint(warning,
                     "Check %s. Until a row has a time that has passed, every run fetches everything.",
                     ingest->code->cursor.unit == CURSOR_UNIT_UNSTATED
                         ? "that the field tells when a row was changed, and this machine's clock"
                         : "whether the numbers count in the cursor's `unit`");
    cursor_blame_option(ingest, warning);
    return true;
}

bool ahead_warn_of_append(const Ingest *ingest, Transaction *tx, GError **error)
{
    double moment_s = 0;
    if (!cursor_moment(ingest, &moment_s, error))
        return false;
    if (moment_s <= (double)ahead_limit_s())
        return true;
    Problem *warning = problems_add(tx->warnings, SEVERITY_WARNING, PROBLEM_CURSOR_AHEAD,
                                    "the cursor `%s` has followed a row into the future, to %s",
                                    ingest->code->cursor.field, ingest->saved->cursor.text);
    problem_effect(warning, "No row with an earlier time is fetched any more.");
    problem_hint(warning,
                 "Give the ingest a key, or correct such times in rows(); then use `croft run %s --rebuild`.",
                 ingest->asset->name);
    cursor_blame_option(ingest, warning);
    return true;
}

/* A value can be trusted if it had passed when its row was loaded, and when the first row that is still ahead
 * was: nothing is known of the changes since. */
static bool find_last_trusted(const CursorOrder *order, int64_t committed_us, CursorValue *found,
                              GError **error)
{
    const Ingest *ingest = order->ingest;
    g_autofree char *saved_text = sql_format("%L::VARCHAR", ingest->saved->cursor.text);
    g_autofree char *moment = cursor_order_moment(order, order->rank, saved_text);
    g_autofree char *spelling = cursor_stored_sql(order, "value");
    g_autoptr(Rows) rows = db_query(
        order->db, error,
        "WITH _times AS (SELECT %I AS value, %s AS rank, %s AS moment, " LOADED_SQL " AS loaded FROM %s) "
        "SELECT %s FROM _times "
        "WHERE moment <= least(loaded, (SELECT min(loaded) FROM _times WHERE moment > %D / 1e6)) "
        "ORDER BY rank DESC LIMIT 1",
        order->column->name, order->rank, moment, order->source, spelling, committed_us);
    return rows && (!rows_next(rows) || cursor_take_stored(order, rows, found, error));
}

static bool read_last_trusted(const Ingest *ingest, int64_t committed_us, CursorValue *found, GError **error)
{
    g_autofree char *name = name_clean(ingest->code->cursor.field);
    g_autoptr(Session) session = session_open(ingest->step->project->warehouse, ACCESS_READ, error);
    if (!session)
        return false;
    g_autofree char *table = session_table(session, ingest->asset->name);
    g_auto(CursorOrder) order = {
        .ingest = ingest,
        .db = session->db,
        .source = table,
        .column = columns_find(ingest->step->state->columns, name),
    };
    return !order.column ||
           (cursor_order_choose(&order, error) && find_last_trusted(&order, committed_us, found, error));
}

bool ahead_heal(Ingest *ingest, GError **error)
{
    IngestState *saved = ingest->saved;
    int64_t committed_us = MIN(ingest->step->state->success_us, g_get_real_time());
    double moment_s = 0;
    if (!ingest->key[0])
        return true;
    if (!cursor_moment(ingest, &moment_s, error))
        return false;
    if (moment_s * G_USEC_PER_SEC <= (double)committed_us)
        return true;

    CursorValue trusted = {0};
    if (!read_last_trusted(ingest, committed_us, &trusted, error))
        return false;
    Problem *note = problems_add(ingest->step->result.problems,
                                 moment_s > (double)ahead_limit_s() ? SEVERITY_WARNING : SEVERITY_INFO,
                                 PROBLEM_CURSOR_AHEAD, "the cursor `%s` had run ahead of the clock, to %s",
                                 ingest->code->cursor.field, saved->cursor.text);
    problem_effect(note, "It goes back to %s, so that the rows it has passed over are fetched.",
                   trusted.text ? trusted.text : "the beginning");
    problem_hint(note, "Nothing needs doing.");
    cursor_value_clear(&saved->cursor);
    cursor_value_clear(&saved->rewind);
    saved->cursor = trusted;
    return true;
}
