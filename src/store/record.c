#include "store/record.h"

#include "store/change_log.h"
#include "store/history.h"
#include "store/trash.h"

/* The log of a table that another program has changed tells of other rows than those that are there. */
static bool has_log(const TableState *state)
{
    return state->built && state->log.since > 0 && state->tamper == TAMPER_NONE;
}

/* The record of this run's earlier commits to the table, or NULL. */
static WriteRecord *record_so_far(const Transaction *tx, const Recording *recording)
{
    g_autoptr(WriteRecord) latest = write_record_from_json(tx->stored->log.latest);
    bool same_run =
        latest->run.id == recording->run.id && latest->run.started_us == recording->run.started_us;
    return has_log(tx->stored) && same_run ? g_steal_pointer(&latest) : NULL;
}

void record_begin(Transaction *tx, const Recording *recording)
{
    const TableState *stored = tx->stored;
    g_autoptr(WriteRecord) record = record_so_far(tx, recording);
    int64_t last_us = MAX(stored->stamp_us, json_get_int(stored->log.latest, "beganUs"));
    tx->began_us = record ? record->began_us : MAX(g_get_real_time(), last_us + 1);
    tx->logged = record ? record->logged : stored->built && stored->tamper <= TAMPER_ROWS;
    tx->log_room = record ? record->log_room : change_log_limit(stored);
    if (!has_log(stored)) {
        transaction_set_state(tx, state_without_log(stored));
        tx->state->log.since = stored->version;
        tx->state->log.since_us = tx->began_us;
    }
}

/* A transaction writes one database, and the trash must be the first to commit. So a second connection, which
 * still sees the table as it was, copies it there. */
static bool keep_in_trash(Transaction *tx, const Recording *recording, WriteRecord *earlier,
                          int64_t *trashed_us, GError **error)
{
    g_autoptr(Db) db = db_connect(warehouse_settings(tx->session->warehouse)->duck, error);
    if (!db)
        return false;
    Session outside = *tx->session;
    outside.db = db;
    g_autoptr(TableVersion) version = earlier ? version_before(&outside, tx->stored, &earlier, 1, error)
                                              : version_current(&outside, tx->stored, error);
    return version && trash_put_version(recording->trash, db, version, TRASH_FOR_CHANGE, trashed_us, error);
}

/* Cuts somewhat more than it must, so that most commits cut nothing. The latest write always stays. */
static bool enforce_bounds(Transaction *tx, const Recording *recording, GError **error)
{
    LogState *log = &tx->state->log;
    int64_t most = 2 * change_log_limit(tx->state);
    int64_t expired_us = g_get_real_time() - recording->keep_us;
    if (!log->oldest_us || (log->size <= most && log->oldest_us >= expired_us - recording->keep_us / 8))
        return true;
    g_autoptr(GPtrArray) records = writes_read(tx->session, tx->state, error);
    if (!records)
        return false;
    const WriteRecord *oldest = NULL;
    log->size = 0;
    FOR_EACH (const WriteRecord, record, records) {
        int64_t size = log->size + 1 + (record->began_us >= log->since_us ? record->log_rows : 0);
        if (oldest && (size > most - most / 8 || record->began_us < expired_us))
            break;
        oldest = record;
        log->size = size;
    }
    g_assert(oldest);
    log->oldest_us = oldest == records->pdata[0] ? 0 : oldest->began_us;
    log->since = MAX(log->since, oldest->version);
    log->since_us = MAX(log->since_us, oldest->began_us);
    return writes_forget(tx->session, tx->state->name, oldest->began_us, error) &&
           change_log_cut(tx, oldest->began_us, error);
}

static WriteRecord *extend_record(const Transaction *tx, const Recording *recording, WriteRecord *earlier)
{
    WriteRecord *record = g_new(WriteRecord, 1);
    *record = earlier ? *earlier
                      : (WriteRecord){.run = recording->run,
                                      .began_us = tx->began_us,
                                      .version = tx->stored->version,
                                      .first = !state_has_table(tx->stored)};
    record->counts.added += tx->counts.added;
    record->counts.updated += tx->counts.updated;
    record->counts.deleted += tx->counts.deleted;
    record->logged = tx->logged;
    record->log_room = tx->logged ? tx->log_room : 0;
    record->log_rows = tx->logged ? record->log_rows + tx->log_rows : 0;
    g_autoptr(TableState) before = earlier ? state_before(tx->stored, &earlier, 1) : state_ref(tx->stored);
    record->patch = record->first ? NULL : state_patch(tx->state, before);
    return record;
}

/* With no log, a reader can go by nothing earlier than the present version. */
static bool restart_log(Transaction *tx, GError **error)
{
    tx->state->log.since = tx->state->version;
    tx->state->log.since_us = tx->began_us;
    return change_log_drop(tx, error);
}

static bool record_write(Transaction *tx, const Recording *recording, GError **error)
{
    g_autoptr(WriteRecord) earlier = record_so_far(tx, recording);
    g_autoptr(WriteRecord) record = extend_record(tx, recording, earlier);
    bool changed = tx->state->version != record->version || json_object_size(record->patch) || tx->log_rows;
    if (!earlier && !changed && tx->logged)
        return true;

    bool lost_now = !tx->logged && (earlier ? earlier->logged : !record->first);
    if ((lost_now && recording->trash &&
         !keep_in_trash(tx, recording, earlier, &record->trashed_us, error)) ||
        (!tx->logged && !restart_log(tx, error)) || (!earlier && !writes_archive(tx, error)))
        return false;
    LogState *log = &tx->state->log;
    json_decref(log->latest);
    log->latest = write_record_to_json(record);
    log->size += !earlier + tx->log_rows;
    /* Rows that were logged under another key may have a NULL in this one, which readers rule out. */
    if (tx->logged && !strings_equal(STRINGS(tx->state->key), STRINGS(tx->stored->key)))
        log->reshaped = tx->state->version;
    return enforce_bounds(tx, recording, error);
}

static bool record_history(Transaction *tx, const Recording *recording, GError **error)
{
    g_autofree char *name = history_name(tx->state->name);
    g_autoptr(Transaction) history = transaction_join(tx, name);
    Recording own = {recording->run, recording->keep_us, NULL};
    record_begin(history, &own);
    return history_follow(history, tx, error) && record_write(history, &own, error) &&
           transaction_commit(history, error);
}

bool record_commit(Transaction *tx, const Recording *recording, GError **error)
{
    return (!tx->state->history || record_history(tx, recording, error)) &&
           record_write(tx, recording, error) && transaction_commit(tx, error);
}
