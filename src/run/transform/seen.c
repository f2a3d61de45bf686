#include "run/transform/seen.h"

#include "run/transform/key_table.h"
#include "store/side_table.h"
#include "store/side_write.h"

/* For a table that was built without: the rows behind the position are as the code saw them. */
static bool catch_up(Transaction *tx, const NewRows *rows, const char *part, GError **error)
{
    const Position *start = rows->start;
    int64_t until_us = start->after ? start->stamp_us - 1 : start->stamp_us;
    g_autoptr(TableState) input = session_state(tx->session, rows->input->name);
    if (until_us <= 0 || !input->built || !columns_equal(input->columns, rows->input->columns))
        return true;
    g_autofree char *table = session_table(tx->session, input->name);
    g_autofree char *key = side_select(INPUT_SIDE, rows->key);
    g_autofree char *names = side_names(INPUT_SIDE, rows->key);
    g_autofree char *hash = row_hash_sql(input->columns, false);
    g_autofree char *queue_part = new_rows_part(start, "queue");
    g_autofree char *queue = side_table_sql(tx->session, tx->state->name, queue_part);
    g_autofree char *unqueued = side_table_exists(tx->session, tx->state->name, queue_part)
                                    ? sql_format("ANTI JOIN %s USING (%s)", queue, names)
                                    : g_strdup("");
    return side_insert(tx, part, NULL, error,
                       "FROM (SELECT %s, %s AS hash FROM %s WHERE " STAMP_COLUMN
                       " <= make_timestamptz(%D::BIGINT)) %s",
                       key, hash, table, until_us, unqueued);
}

bool seen_update(Transaction *tx, const NewRows *rows, const Chunk *chunk, const InputProgress *progress,
                 bool prune, Position *position, GError **error)
{
    g_autoptr(Position) stored = position_decode(json_object_get(tx->state->positions, rows->input->name));
    bool anew = !stored->remembers || !same_names(stored->key, rows->key);
    position->remembers = true;
    g_autoptr(Columns) columns = columns_new();
    side_add(columns, INPUT_SIDE, rows->key);
    columns_add(columns, "hash", "UHUGEINT");
    g_autofree char *part = new_rows_part(position, SEEN_KIND);
    g_autofree char *table = key_table_prepare(tx, part, columns, anew, error);
    if (!table || (anew && !rows->rekeyed && !catch_up(tx, rows, part, error)))
        return false;

    g_autofree char *key = side_names(INPUT_SIDE, rows->key);
    g_autofree char *live = prune ? new_rows_live_keys(rows, tx->session, 0) : NULL;
    g_autofree char *reached = new_rows_unsettled(rows, progress->done);
    g_autofree char *hash = row_hash_sql(rows->input->columns, true);
    g_autofree char *open = row_numbers_sql(chunk->open);
    g_autofree char *failed = row_numbers_sql(chunk->failed);
    return (!live || side_delete(tx, part, error, "WHERE (%s) IN (SELECT %s FROM %s ANTI JOIN %s USING (%s))",
                                 key, key, table, live, key)) &&
           side_delete(tx, part, error, "WHERE (%s) IN (SELECT %s FROM %s)", key, key, reached) &&
           side_insert(tx, part, NULL, error,
                       "SELECT %s, hash FROM %s JOIN (SELECT rowid AS n, %s AS hash FROM %s WHERE rowid < %D)"
                       " USING (n) WHERE n NOT IN (SELECT unnest(%s || %s))",
                       key, reached, hash, rows->table, progress->done, open, failed);
}

/* Code that keeps no position gets every row again, and so may code that does not remember its rows. */
bool seen_count_repeats(Session *session, const TableState *state, const TableVersion *then,
                        const TableVersion *input, int64_t *count, GError **error)
{
    g_autoptr(Position) now = position_decode(json_object_get(state->positions, input->state->name));
    g_autoptr(Columns) key = key_columns(input->state->columns, STRINGS(input->state->key));
    *count = input->state->rows;
    if (!now->remembers || !key || !same_names(key, now->key))
        return true;
    g_autofree char *part = new_rows_part(now, SEEN_KIND);
    g_autofree char *seen = side_table_sql(session, state->name, part);
    const char *seen_then = g_hash_table_lookup(then->parts, part);
    g_autofree char *values = side_select(INPUT_SIDE, key);
    g_autofree char *names = side_names(INPUT_SIDE, key);
    g_autofree char *hash = row_hash_sql(input->state->columns, false);
    return db_count(session->db, count, error,
                    "SELECT count(*) FROM (SELECT %s, %s AS hash FROM %s) SEMI JOIN %s USING (%s)"
                    " ANTI JOIN (%s) USING (hash)",
                    values, hash, input->rows, seen, names,
                    seen_then ? seen_then : "SELECT NULL::UHUGEINT AS hash");
}
