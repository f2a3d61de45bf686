#include "run/transform/edits.h"

#include "duck/quote.h"
#include "run/transform/key_table.h"
#include "store/side_table.h"
#include "store/side_write.h"

static bool record_redone(Transaction *tx, const NewRows *rows, const Chunk *chunk,
                          const InputProgress *progress, Position *position, GError **error)
{
    g_autoptr(Columns) columns = columns_new();
    side_add(columns, INPUT_SIDE, rows->key);
    g_autofree char *part = new_rows_part(position, "redone");
    g_autofree char *table = key_table_prepare(tx, part, columns, position->redone == 0, error);
    g_autofree char *key = side_names(INPUT_SIDE, rows->key);
    g_autofree char *reached = new_rows_unsettled(rows, progress->done);
    g_autofree char *without_result = chunk_without_result(chunk);
    int64_t added = 0;
    if (!table || !side_insert(tx, part, &added, error,
                               "SELECT %s FROM %s ANTI JOIN %s USING (%s)"
                               " WHERE stamp_us <= %D AND n NOT IN %s",
                               key, reached, table, key, position->edited_us, without_result))
        return false;
    position->redone += added;
    return true;
}

/* Each redone row was once behind the line, so while more are there than were redone, a count settles it. */
static bool forget_if_none_left(Transaction *tx, const NewRows *rows, Position *position, GError **error)
{
    g_autofree char *live = new_rows_live_keys(rows, tx->session, position->edited_us);
    if (!live)
        return true;
    g_autofree char *part = new_rows_part(position, "redone");
    g_autofree char *table = side_table_sql(tx->session, tx->state->name, part);
    g_autofree char *key = side_names(INPUT_SIDE, rows->key);
    int64_t left = 0;
    if (!db_count(tx->db, &left, error, "SELECT count(*) FROM (FROM %s LIMIT %D)", live,
                  position->redone + 1) ||
        (left > 0 && left <= position->redone &&
         !db_count(tx->db, &left, error, "SELECT count(*) FROM %s ANTI JOIN %s USING (%s)", live, table,
                   key)))
        return false;
    if (left > 0)
        return true;
    position->edited_us = position->redone = 0;
    return side_clear(tx, part, error);
}

bool edits_update(Transaction *tx, const NewRows *rows, const Chunk *chunk, const InputProgress *progress,
                  bool edited, Position *position, GError **error)
{
    g_autoptr(Position) stored = position_decode(json_object_get(tx->state->positions, rows->input->name));
    position->edited_us = edited ? stored->stamp_us : stored->edited_us;
    position->redone = edited || !same_names(stored->key, rows->key) ? 0 : stored->redone;
    if (position->edited_us == 0)
        return true;
    bool reads_behind = rows->behind > 0 || rows->start->after || rows->start->stamp_us < position->edited_us;
    return (!reads_behind || record_redone(tx, rows, chunk, progress, position, error)) &&
           (!chunk->last || forget_if_none_left(tx, rows, position, error));
}
