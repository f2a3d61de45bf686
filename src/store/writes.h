/* The record of what each run wrote to each table. All commits of one run to one table make one record. The
 * latest is in the table's state, so that a first build writes nothing more; earlier ones are in
 * _croft.writes. */
#pragma once

#include "store/transaction.h"

/* The ledger numbers runs, and starts from 1 again if it is lost: it takes the time too to tell them apart.
 */
typedef struct {
    int64_t id;
    int64_t started_us;
} RunId;

typedef struct {
    RunId run;
    int64_t began_us; /* all stamps and log entries from before the write are earlier, and its own are not */
    int64_t version;  /* the table's, before the write */
    WriteCounts counts; /* without `unchanged` */
    bool first;         /* there was no table before it */
    bool logged;
    int64_t log_room;   /* as in Transaction */
    int64_t log_rows;   /* what it takes of the log */
    int64_t trashed_us; /* names the version before it in the trash; 0 if none was kept */
    json_t *patch;      /* what makes the state before it from the state after it (RFC 7386) */
} WriteRecord;

json_t *write_record_to_json(const WriteRecord *record);
WriteRecord *write_record_from_json(const json_t *json);
void write_record_free(WriteRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WriteRecord, write_record_free)

/* Returns what WriteRecord.patch has. */
json_t *state_patch(const TableState *after, const TableState *before);

/* The state before `count` of these records, which are the table's latest and come newest first. It has no
 * log. */
TableState *state_before(const TableState *state, WriteRecord *const *records, guint count);

/* The table's latest record, if that write alone was made since `version`; otherwise NULL. */
WriteRecord *writes_only_since(const TableState *state, int64_t version);

/* A table's records, newest first. */
GPtrArray *writes_read(Session *session, const TableState *state, GError **error);

/* Moves the latest record from the state to _croft.writes. */
bool writes_archive(Transaction *tx, GError **error);

/* Removes a table's records from before `at_us`. */
bool writes_forget(Session *session, const char *table, int64_t at_us, GError **error);

/* Moves a table's records to its new name. */
bool writes_rename(Session *session, const char *old_name, const char *new_name, GError **error);

/* Follows the rename of an input, in the records of a table that reads it. */
bool writes_rename_input(Session *session, TableState *reader, const char *old_name, const char *new_name,
                         GError **error);
