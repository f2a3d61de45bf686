#include "run/transform/seen.h"

#include "base/clock.h"
#include "project/code_asset.h"
#include "run/transform/digests.h"
#include "run/transform/key_table.h"
#include "run/transform/waiting.h"
#include "store/change_log.h"
#include "store/side_table.h"
#include "store/side_write.h"

#define KIND "seen"

void seen_begin(NewRows *rows, const Asset *asset)
{
    bool remembers = asset->code->watch || asset->code->refresh_ms;
    rows->digest = asset->requests ? DIGEST_STABLE : remembers ? DIGEST_QUICK : NULL;
    FOR_EACH (const Column, column, rows->columns) {
        bool known = false;
        FOR_EACH_STRING (name, rows->start->recorded)
            known |= g_ascii_strcasecmp(name, column->name) == 0;
        if (rows->digest && !known)
            strings_add(&rows->start->recorded, column->name);
    }
}

static bool is_remembered(const NewRows *rows)
{
    return rows->digest && g_strcmp0(rows->digest, rows->start->digest) == 0;
}

/* Beside a baseline, it is the baseline's. */
static char *stored_table(Session *session, const char *owner, const Position *position)
{
    g_autofree char *part = new_rows_part(position, KIND);
    g_autofree char *name = side_table_name(owner, part);
    return sql_format("%I._croft.%I",
                      session->base ? warehouse_settings(session->base)->catalog : session->catalog, name);
}

/* The key and the watched columns. Without `watch`, all that the input has or had, but the name of its file.
 */
static GStrv compared_columns(Strings key, Strings watch, Strings recorded)
{
    GStrv compared = strings_copy(key);
    FOR_EACH_STRING (name, watch ? watch : recorded)
        if (watch || !g_str_equal(name, FILE_COLUMN))
            strings_add(&compared, name);
    return compared;
}

/* For a table that was built before its rows were remembered. What the input's change log has of the rows
 * behind the position is what the code saw, unless it failed on them. */
static char *seen_by_log(Session *session, const NewRows *rows)
{
    const Position *start = rows->start;
    int64_t until_us = start->after ? start->stamp_us - 1 : start->stamp_us;
    if (until_us <= 0 || session->base || start->queued > 0 || rows->rekeyed || !rows->input->log.since)
        return NULL;
    g_autofree char *removed = sql_format(LOG_AT " > %D AND " STAMP_COLUMN " <= make_timestamptz(%D::BIGINT)",
                                          start->stamp_us, until_us);
    g_autofree char *logged = change_log_select(session, rows->input, rows->input->columns, removed);
    g_autofree char *list =
        digests_list(&(Digests){rows->digest, STRINGS(start->recorded), rows->columns, "#log"});
    return sql_format("(SELECT %s AS digests FROM (%s) AS \"#log\")", list, logged);
}

static char *seen_or_waiting(Session *session, const char *owner, const NewRows *rows, const char *keys)
{
    g_autofree char *table = stored_table(session, owner, rows->start);
    g_autofree char *key = side_names(INPUT_SIDE, rows->key);
    g_autofree char *waiting = waiting_keys(session, owner, rows);
    GString *sql = g_string_new(NULL);
    sql_append(sql, "(SELECT digests FROM %s", table);
    if (!rows->retyped)
        sql_append(sql, " WHERE (%s) IN (%s)", key, keys);
    if (waiting)
        sql_append(sql, " UNION ALL SELECT digests FROM %s", waiting);
    return g_string_free(g_string_append_c(sql, ')'), FALSE);
}

char *seen_unseen(Session *session, const Asset *asset, const NewRows *rows, const char *keys)
{
    g_autofree char *seen = is_remembered(rows) ? seen_or_waiting(session, asset->name, rows, keys)
                            : rows->digest      ? seen_by_log(session, rows)
                                                : NULL;
    if (!seen)
        return g_strdup("true");
    Strings recorded = STRINGS(rows->start->recorded);
    g_auto(GStrv) compared =
        compared_columns(STRINGS(rows->input->key), STRINGS(asset->code->watch), recorded);
    g_autofree char *match = digests_match(
        &(Digests){rows->digest, recorded, rows->columns, rows->input->name}, STRINGS(compared), seen);
    return sql_format("NOT %s", match);
}

char *seen_expired(Session *session, const Asset *asset, const NewRows *rows)
{
    int64_t expired_us = rows->taken_us - asset->code->refresh_ms * 1000;
    if (!asset->code->refresh_ms || !is_remembered(rows) || rows->rekeyed ||
        rows->start->oldest_us > expired_us)
        return NULL;
    g_autofree char *table = stored_table(session, asset->name, rows->start);
    return sql_format("(FROM %s WHERE at_us <= %D)", table, expired_us);
}

bool seen_count_needless(Session *session, const Asset *asset, NewRows *rows, GError **error)
{
    const Position *start = rows->start;
    if (asset->code->watch || !is_remembered(rows) || rows->count == rows->behind ||
        g_strcmp0(start->read_by, asset->fingerprint) != 0)
        return true;
    Digests digests = {rows->digest, STRINGS(start->recorded), rows->columns, NULL};
    g_autoptr(GString) keys = g_string_new(NULL);
    FOR_EACH (const Column, column, rows->key) {
        g_autofree char *cell = new_rows_cell(rows, column);
        sql_item(keys, ", ", "%s", cell);
    }
    g_autofree char *select = sql_format("SELECT %s FROM %s", keys->str, rows->table);
    g_autofree char *seen = seen_or_waiting(session, asset->name, rows, select);
    g_auto(GStrv) read = compared_columns(STRINGS(rows->input->key), STRINGS(start->read), NULL);
    g_auto(GStrv) all = compared_columns(STRINGS(rows->input->key), NULL, digests.recorded);
    g_autofree char *same_in_read = digests_match(&digests, STRINGS(read), seen);
    g_autofree char *same_in_all = digests_match(&digests, STRINGS(all), seen);
    return db_count(session->db, &rows->needless, error, "SELECT count(*) FROM %s WHERE %s AND NOT %s",
                    rows->table, same_in_read, same_in_all);
}

/* The rows of the input that this step neither took nor left in the queue are as the code saw them. */
static bool catch_up(Transaction *tx, const NewRows *rows, const char *part, GError **error)
{
    g_autoptr(TableState) input = session_state(tx->session, rows->input->name);
    if (rows->count - rows->resumed >= rows->input->rows || !input->built ||
        !columns_equal(input->columns, rows->input->columns))
        return true;
    g_autofree char *table = session_table(tx->session, input->name);
    g_autofree char *key = side_select(INPUT_SIDE, rows->key);
    g_autofree char *names = side_names(INPUT_SIDE, rows->key);
    g_autofree char *list =
        digests_list(&(Digests){rows->digest, STRINGS(rows->start->recorded), rows->columns, "#input"});
    g_autoptr(GString) others = g_string_new(NULL);
    sql_append(others, "ANTI JOIN %s USING (%s)", rows->keys, names);
    g_autofree char *queue_part = new_rows_part(rows->start, "queue");
    g_autofree char *queue = side_table_sql(tx->session, tx->state->name, queue_part);
    if (rows->start->queued > 0)
        sql_append(others, " ANTI JOIN %s USING (%s)", queue, names);
    g_autofree char *waiting = waiting_keys(tx->session, tx->state->name, rows);
    if (waiting)
        sql_append(others, " ANTI JOIN %s USING (%s)", waiting, names);
    return side_insert(tx, part, NULL, error,
                       "FROM (SELECT %s, %s AS digests, %D AS at_us FROM %s AS \"#input\" WHERE " STAMP_COLUMN
                       " <= make_timestamptz(%D::BIGINT)) %s",
                       key, list, clock_now_us(), table, rows->input->stamp_us, others->str);
}

/* Once every row that came is settled, an entry that has expired is of a row that the input has lost. */
static bool note_oldest(Transaction *tx, const Asset *asset, const char *part, bool all_settled,
                        const NewRows *rows, Position *position, GError **error)
{
    g_autofree char *table = side_table_sql(tx->session, tx->state->name, part);
    int64_t expired_us = rows->taken_us - asset->code->refresh_ms * 1000;
    return (!all_settled || side_delete(tx, part, error, "WHERE at_us <= %D", expired_us)) &&
           db_count(tx->db, &position->oldest_us, error, "SELECT coalesce(min(at_us), %D) FROM %s",
                    clock_now_us(), table);
}

bool seen_update(Transaction *tx, const Asset *asset, const NewRows *rows, const Chunk *chunk,
                 const InputProgress *progress, bool prune, Position *position, GError **error)
{
    g_autoptr(Position) stored = position_decode(json_object_get(tx->state->positions, rows->input->name));
    bool anew = g_strcmp0(stored->digest, rows->digest) != 0 || !same_names(stored->key, rows->key);
    position->digest = g_strdup(rows->digest);
    g_autoptr(Columns) columns = columns_new();
    side_add(columns, INPUT_SIDE, rows->key);
    columns_add(columns, "digests", "UBIGINT[]");
    columns_add(columns, "at_us", "BIGINT");
    g_autofree char *part = new_rows_part(position, KIND);
    g_autofree char *table = key_table_prepare(tx, part, columns, anew, error);
    if (!table || (anew && !catch_up(tx, rows, part, error)))
        return false;

    g_autofree char *key = side_names(INPUT_SIDE, rows->key);
    g_autofree char *live = prune ? new_rows_live_keys(rows, tx->session, 0) : NULL;
    g_autofree char *reached = new_rows_unsettled(rows, progress->done);
    g_autofree char *list =
        digests_list(&(Digests){rows->digest, STRINGS(position->recorded), rows->columns, NULL});
    g_autofree char *without_result = chunk_without_result(chunk);
    int64_t first = rows->open->len ? g_array_index(rows->open, int64_t, 0) : rows->done;
    bool all_settled = progress->read && progress->done == rows->count && chunk->last;
    return (!live || side_delete(tx, part, error, "WHERE (%s) IN (SELECT %s FROM %s ANTI JOIN %s USING (%s))",
                                 key, key, table, live, key)) &&
           (!is_remembered(rows) ||
            side_delete(tx, part, error, "WHERE (%s) IN (SELECT %s FROM %s)", key, key, reached)) &&
           side_insert(
               tx, part, NULL, error,
               "SELECT %s, digests, %D AS at_us FROM %s JOIN (SELECT rowid AS n, %s AS digests FROM %s"
               " WHERE rowid >= %D AND rowid < %D) USING (n) WHERE n NOT IN %s",
               key, clock_now_us(), reached, list, rows->table, first, progress->done, without_result) &&
           (!asset->code->refresh_ms || note_oldest(tx, asset, part, all_settled, rows, position, error));
}

/* The rows that were seen, and those in a job. Either SELECT may be NULL, and the second is taken. */
static char *paid_for(const char *seen, char *waiting)
{
    const char *none = "SELECT []::UBIGINT[] AS digests WHERE false";
    g_autofree char *taken = waiting;
    return sql_format("(SELECT digests FROM (%s) UNION ALL %s)", seen ? seen : none, taken ? taken : none);
}

/* Code that keeps no position gets every row again, and so may code that does not remember its rows. */
bool seen_count_repeats(Session *session, const Asset *asset, const TableState *state,
                        const TableVersion *then, const TableVersion *input, int64_t *count, GError **error)
{
    const TableState *its = input->state;
    g_autoptr(Position) now = position_decode(json_object_get(state->positions, its->name));
    g_autoptr(Columns) key = key_columns(its->columns, STRINGS(its->key));
    *count = its->rows;
    if (!now->digest || !key || !same_names(key, now->key))
        return true;
    g_autofree char *part = new_rows_part(now, KIND);
    g_autofree char *table = stored_table(session, state->name, now);
    g_autofree char *select = sql_format("FROM %s", table);
    g_autofree char *seen = paid_for(select, waiting_digests(session, state->name, now, NULL));
    g_autofree char *seen_then =
        paid_for(g_hash_table_lookup(then->parts, part), waiting_digests(session, state->name, now, then));
    g_auto(GStrv) compared =
        compared_columns(STRINGS(its->key), STRINGS(asset->code->watch), STRINGS(now->recorded));
    Digests digests = {now->digest, STRINGS(now->recorded), its->columns, "#input"};
    g_autofree char *processed = digests_match(&digests, STRINGS(its->key), seen);
    g_autofree char *same_then = digests_match(&digests, STRINGS(compared), seen_then);
    return db_count(session->db, count, error, "SELECT count(*) FROM %s AS \"#input\" WHERE %s AND NOT %s",
                    input->rows, processed, same_then);
}
