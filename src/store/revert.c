#include "store/revert.h"

#include "store/change_log.h"
#include "store/comments.h"
#include "store/side_table.h"
#include "store/side_write.h"
#include "store/writer.h"

static void take_state(Transaction *tx, const TableState *from, bool checks_hold)
{
    state_take_origin(tx->state, from);
    if (checks_hold)
        string_set(&tx->state->checks, from->checks);
    json_object_clear(tx->state->checked); /* which leaves it to the times of the writes */
}

static bool copy_parts_in(Transaction *tx, const TableVersion *version, GError **error)
{
    g_auto(GStrv) parts = sorted_keys(version->parts);
    FOR_EACH_STRING (part, parts) {
        g_autofree char *side_table = side_table_sql(tx->session, tx->state->name, part);
        if (!db_run(tx->db, error, "CREATE TABLE %s AS %s", side_table,
                    g_hash_table_lookup(version->parts, part)))
            return false;
    }
    return true;
}

/* Versions start anew in a database that took another's place, so one number can stand for two contents. An
 * input that was written after the entry was made is not the one that was read. */
static void invalidate_later_inputs(Transaction *tx, const TrashEntry *entry)
{
    FOR_EACH_MEMBER (name, version, tx->state->inputs) {
        g_autoptr(TableState) input = session_state(tx->session, name);
        if (input->stamp_us > entry->trashed_us)
            json_integer_set(version, 0);
    }
}

bool revert_to_trashed(Transaction *tx, const TrashEntry *entry, const TableVersion *version, GError **error)
{
    const TableState *state = version->state;
    g_autofree char *select =
        sql_format("SELECT COLUMNS(c -> c <> '" STAMP_COLUMN "') FROM %s", version->rows);
    /* A table that another program altered or made has other columns than its state says. */
    g_autoptr(Columns) columns =
        state->built && !state->columns->len ? columns_new() : db_describe(tx->db, select, error);
    if (!columns)
        return false;
    bool as_recorded = columns_equal(columns, state->columns);
    TableWrite write = {.source = version->rows,
                        .columns = columns,
                        .key = as_recorded ? STRINGS(state->key) : NULL,
                        .scope = SCOPE_ALL};
    if (!transaction_restart(tx, error) || !table_write(tx, &write, error) ||
        !copy_parts_in(tx, version, error))
        return false;
    tx->state->history |= state->history && !tx->stored->built;
    take_state(tx, state, as_recorded);
    invalidate_later_inputs(tx, entry);
    /* Descriptions follow the code, so those of a table that is there are the newer. */
    return comments_write(tx, (state_has_table(tx->stored) ? tx->stored : state)->comments, error);
}

/* Adds the rows that have stayed, but with another _file. DuckDB would read the whole table to find none. */
static bool add_relabelled(Transaction *tx, Strings key, int64_t at_us, GError **error)
{
    const TableState *state = tx->stored;
    g_autofree char *since = sql_format(LOG_EVENT " = " EVENT_RELABELLED " AND " LOG_AT " >= %D", at_us);
    g_autofree char *logged = change_log_select(tx->session, state, state->columns, since);
    g_autofree char *kept = version_kept_rows(tx->session, state, state->columns, at_us);
    g_autofree char *relabelled = version_relabel(tx->session, state, key, kept, at_us, true);
    int64_t count = 0;
    return db_count(tx->db, &count, error, "SELECT count(*) FROM (%s)", logged) &&
           (count == 0 || db_run(tx->db, error, "INSERT INTO _reverted FROM %s", relabelled));
}

/* The rows come back while the table still has its present columns, so that those which go are logged whole.
 */
static bool revert_rows(Transaction *tx, const TableState *before, int64_t at_us, GError **error)
{
    const TableState *state = tx->stored;
    Strings key = strings_equal(STRINGS(state->key), STRINGS(before->key)) ? STRINGS(state->key) : NULL;
    g_autofree char *lost = version_lost_rows(tx->session, state, state->columns, at_us);
    g_autofree char *returning = version_relabel(tx->session, state, key, lost, at_us, false);
    g_autofree char *later = sql_format(STAMP_COLUMN " >= make_timestamptz(%D::BIGINT)", at_us);
    TableWrite write = {.source = "_reverted", .key = key, .scope = later, .label = FILE_COLUMN};
    return db_run(tx->db, error, "CREATE TEMP TABLE _reverted AS FROM %s", returning) &&
           add_relabelled(tx, key, at_us, error) && table_write(tx, &write, error) &&
           db_run(tx->db, error, "DROP TABLE _reverted");
}

bool revert_by_log(Transaction *tx, WriteRecord *const *records, guint count, GError **error)
{
    int64_t at_us = records[count - 1]->began_us;
    g_autoptr(TableState) before = state_before(tx->stored, records, count);
    TableWrite shape = {.columns = before->columns, .evolve = true, .key = STRINGS(before->key)};
    if (!sides_rewind(tx, at_us, error) || !revert_rows(tx, before, at_us, error) ||
        !table_write(tx, &shape, error))
        return false;
    take_state(tx, before, true);
    return comments_write(tx, tx->stored->comments, error);
}

bool revert_to_nothing(Transaction *tx, GError **error)
{
    if (!transaction_restart(tx, error) || !db_run(tx->db, error, "DROP TABLE IF EXISTS %s", tx->table) ||
        !writes_forget(tx->session, tx->state->name, G_MAXINT64, error))
        return false;
    tx->counts.deleted += tx->state->rows;
    TableState *unbuilt = state_unbuilt(tx->state);
    unbuilt->stamp_us = MAX(tx->began_us, unbuilt->stamp_us);
    unbuilt->history = tx->state->history;
    transaction_set_state(tx, unbuilt);
    return true;
}
