/* A change to one table: its rows, columns, side tables and state commit together, or not at all. */
#pragma once

#include "store/session.h"

typedef struct {
    int64_t added, updated, unchanged, deleted;
} WriteCounts;

typedef struct {
    Session *session;
    Db *db;
    char *table;             /* the full SQL name */
    char *whole;             /* what the checks are applied to, if the table only extends that; else NULL */
    TableState *state;       /* a private copy: change it, and the commit stores it */
    TableState *stored;      /* as the transaction found it */
    WriteCounts counts;      /* of the writes so far */
    Problems *warnings;      /* to be reported if the commit succeeds */
    GPtrArray *advisory;     /* of Check: those that only warn, for checks_warn */
    GPtrArray *other_states; /* of other tables, to be stored with it */
    bool open, joined;

    /* For the change log. Without record_begin (store/record.h), nothing is logged. */
    int64_t began_us; /* when this run's first write to the table began: no stamp from before is as late */
    bool logged;      /* the log has all that the run has removed from the table */
    int64_t log_room; /* for so many more removed rows */
    int64_t log_rows; /* that the transaction has added to the log */
} Transaction;

/* The caller holds the table's asset lock, and has a write session. */
Transaction *transaction_begin(Session *session, const char *table, GError **error);

/* For a further table in the same transaction. Its commit takes effect with that of `outer`. */
Transaction *transaction_join(Transaction *outer, const char *table);

/* Drops the table's side tables, and forgets what state_restarted forgets. The rows stay. */
bool transaction_restart(Transaction *tx, GError **error);

/* Takes `state` in place of the one it has. */
void transaction_set_state(Transaction *tx, TableState *state);

bool transaction_commit(Transaction *tx, GError **error);

/* Rolls back unless it has committed. After any error, this is all that is left to do. */
void transaction_free(Transaction *tx);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transaction, transaction_free)
