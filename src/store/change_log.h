/* The change log: what writes have removed from a table, kept in the transaction that removed it.
 *
 * A table's rows say by their stamps when they came, so the log need only say what went. Its side table
 * "NAME:changes" has the table's columns, _loaded_at, and when and how the row was touched. Together they
 * give the table at any earlier time (store/version.h), and the rows that have changed since (incremental
 * SQL). Each of the table's own side tables has a log "NAME:PART:changes" too; having no stamps, it lists the
 * rows that came as well.
 *
 * Invariants:
 * - While tx->logged is set, the log has everything since state->log.since. Whatever cannot or should not be
 *   logged clears that flag, and the commit then starts the log anew (store/record.h).
 * - The log has every column that the table has had since, in a type from which the old value can be cast. */
#pragma once

#include "store/transaction.h"

#define LOG_PART "changes"

/* The log's own columns: microseconds on the scale of the table's stamps, and one of the events below. */
#define LOG_AT "\"" STAMP_COLUMN ":at\""
#define LOG_EVENT "\"" STAMP_COLUMN ":event\""

#define EVENT_REMOVED "'removed'"
#define EVENT_ADDED "'added'"           /* only for side tables */
#define EVENT_RELABELLED "'relabelled'" /* the row stayed, with another _file than it has here */

/* The most rows that one run may remove from a table and have logged. The whole log holds twice as many. */
int64_t change_log_limit(const TableState *state);

/* Whether so many more removed rows are to be logged. If they are too many, logging ends. */
bool change_log_admits(Transaction *tx, int64_t rows);

typedef struct {
    const char *part; /* of the side table that is changed; NULL for the table itself */
    const char *event;
    int64_t at_us;
} LogEntry;

/* Logs the rows of a SELECT, or those that a DELETE or INSERT touches if it ends in RETURNING *. */
bool change_log_add(Transaction *tx, LogEntry entry, const char *statement, int64_t *count, GError **error);

/* Call before the table or one of its side tables changes its columns. `conversions` is as in TableWrite. */
bool change_log_reshape(Transaction *tx, const char *part, const Columns *from, const Columns *to,
                        GHashTable *conversions, GError **error);

/* Forgets what happened before `at_us`. */
bool change_log_cut(Transaction *tx, int64_t at_us, GError **error);
bool change_log_drop(Transaction *tx, GError **error);

/* The SQL name of the log of a table or of its side table `part`; NULL if that has none. */
char *change_log_table(Session *session, const TableState *state, const char *part);

/* The side tables that have a log. */
GStrv change_log_parts(const TableState *state);

bool part_is_log(const char *part);

/* Whether the log tells all that has changed since that version, in the columns that the table has now. */
bool change_log_reaches(const TableState *state, int64_t version);

/* A SELECT of the logged rows that meet a condition, as `columns` and _loaded_at. */
char *change_log_select(Session *session, const TableState *state, const Columns *columns,
                        const char *condition);
