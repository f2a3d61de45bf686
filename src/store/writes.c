#include "store/writes.h"

json_t *write_record_to_json(const WriteRecord *record)
{
    return json_drop_empty(json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:b, s:b, s:I, s:I, s:I, s:O*}",
                                     "run", (json_int_t)record->run.id,             //
                                     "runUs", (json_int_t)record->run.started_us,   //
                                     "beganUs", (json_int_t)record->began_us,       //
                                     "version", (json_int_t)record->version,        //
                                     "added", (json_int_t)record->counts.added,     //
                                     "updated", (json_int_t)record->counts.updated, //
                                     "deleted", (json_int_t)record->counts.deleted, //
                                     "first", record->first,                        //
                                     "logged", record->logged,                      //
                                     "logRoom", (json_int_t)record->log_room,       //
                                     "logRows", (json_int_t)record->log_rows,       //
                                     "trashedUs", (json_int_t)record->trashed_us,   //
                                     "patch", record->patch));
}

WriteRecord *write_record_from_json(const json_t *json)
{
    WriteRecord record = {
        .run = {json_get_int(json, "run"), json_get_int(json, "runUs")},
        .began_us = json_get_int(json, "beganUs"),
        .version = json_get_int(json, "version"),
        .counts = {.added = json_get_int(json, "added"),
                   .updated = json_get_int(json, "updated"),
                   .deleted = json_get_int(json, "deleted")},
        .first = json_get_bool(json, "first"),
        .logged = json_get_bool(json, "logged"),
        .log_room = json_get_int(json, "logRoom"),
        .log_rows = json_get_int(json, "logRows"),
        .trashed_us = json_get_int(json, "trashedUs"),
        .patch = json_incref(json_object_get(json, "patch")),
    };
    return g_memdup2(&record, sizeof record);
}

void write_record_free(WriteRecord *record)
{
    json_decref(record->patch);
    g_free(record);
}

/* Without what a write that takes others back makes anew. */
static json_t *patchable(const TableState *state)
{
    json_t *json = state_to_json(state);
    FOR_EACH_STRING (name, WORDS("version", "stampUs", "digest", "engine", "successUs", "checked",
                                 "inputStamps", "history", "log"))
        json_object_del(json, name);
    return json;
}

json_t *state_patch(const TableState *after, const TableState *before)
{
    g_autoptr(json_t) from = patchable(after);
    g_autoptr(json_t) to = patchable(before);
    return json_diff(from, to);
}

TableState *state_before(const TableState *state, WriteRecord *const *records, guint count)
{
    g_autoptr(json_t) shared = patchable(state);
    g_autoptr(json_t) json = json_deep_copy(shared);
    for (guint i = 0; i < count; i++)
        json_apply(json, records[i]->patch);
    const WriteRecord *earliest = records[count - 1];
    TableState *before = state_from_json(state->name, earliest->first ? NULL : json);
    before->version = earliest->version;
    before->stamp_us = before->success_us = earliest->began_us - 1;
    return before;
}

WriteRecord *writes_only_since(const TableState *state, int64_t version)
{
    const json_t *latest = state->log.latest;
    return latest && json_get_int(latest, "version") == version ? write_record_from_json(latest) : NULL;
}

GPtrArray *writes_read(Session *session, const TableState *state, GError **error)
{
    g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func((GDestroyNotify)write_record_free);
    if (state->log.latest)
        g_ptr_array_add(records, write_record_from_json(state->log.latest));
    if (!state->log.oldest_us)
        return g_steal_pointer(&records);
    g_autoptr(Rows) rows = db_query(
        session->db, error,
        "SELECT record FROM %I._croft.writes WHERE name = %L AND began_us >= %D ORDER BY began_us DESC",
        session->catalog, state->name, state->log.oldest_us);
    while (rows && rows_next(rows)) {
        size_t length = 0;
        const char *text = rows_bytes(rows, 0, &length);
        g_autoptr(json_t) json = json_loadb(text, length, JSON_ALLOW_NUL, NULL);
        g_ptr_array_add(records, write_record_from_json(json));
    }
    return rows ? g_steal_pointer(&records) : NULL;
}

static bool insert(Session *session, const char *table, const json_t *record, GError **error)
{
    g_autofree char *text = json_print(record);
    return db_run(session->db, error, "INSERT INTO %I._croft.writes VALUES (%L, %D, %L)", session->catalog,
                  table, json_get_int(record, "beganUs"), text);
}

bool writes_archive(Transaction *tx, GError **error)
{
    LogState *log = &tx->state->log;
    g_autoptr(json_t) latest = g_steal_pointer(&log->latest);
    if (latest && !log->oldest_us)
        log->oldest_us = json_get_int(latest, "beganUs");
    return !latest || insert(tx->session, tx->state->name, latest, error);
}

bool writes_forget(Session *session, const char *table, int64_t at_us, GError **error)
{
    return db_run(session->db, error, "DELETE FROM %I._croft.writes WHERE name = %L AND began_us < %D",
                  session->catalog, table, at_us);
}

bool writes_rename(Session *session, const char *old_name, const char *new_name, GError **error)
{
    return writes_forget(session, new_name, G_MAXINT64, error) &&
           db_run(session->db, error, "UPDATE %I._croft.writes SET name = %L WHERE name = %L",
                  session->catalog, new_name, old_name);
}

bool writes_rename_input(Session *session, TableState *reader, const char *old_name, const char *new_name,
                         GError **error)
{
    g_autoptr(GPtrArray) records = writes_read(session, reader, error);
    if (!records || !writes_forget(session, reader->name, G_MAXINT64, error))
        return false;
    FOR_EACH (WriteRecord, record, records) {
        json_rename(json_object_get(record->patch, "inputs"), old_name, new_name);
        json_rename(json_object_get(record->patch, "positions"), old_name, new_name);
        g_autoptr(json_t) json = write_record_to_json(record);
        if (record_index == 0)
            json_object_update(reader->log.latest, json);
        else if (!insert(session, reader->name, json, error))
            return false;
    }
    return true;
}
