/* The warehouse: the DuckDB file that holds the tables and, in the schema _croft, their states.
 *
 * Invariants:
 * - The file is attached only while a session or a hold is open, and under the warehouse lock: shared for
 *   reading, exclusive for writing. Nobody keeps a session while asset code or the network runs.
 * - The ledger's mirror of the states is written after each detach, still under the lock. It is believed only
 *   while the file's identity is the one it recorded and no .wal exists. Otherwise the states are read from
 *   the file, and each table is compared with its state.
 * - Threads may have sessions at once, but a thread has one at a time. */
#pragma once

#include "store/attachment.h"

/* Its fields are for store/ alone. */
typedef struct Warehouse Warehouse;
struct Warehouse {
    Warehouse *base;

    GMutex mutex;
    GCond session_ended;
    Attachment attachment; /* its states are replaced whole by each commit, never changed */
    int sessions, holds;
    GThread *recaller;
    GStrv extensions; /* as warehouse_extend was told */

    /* Makes a commit and its new states one event for those who freeze. Taken before `mutex`. */
    GMutex commit_mutex;
};

/* Touches nothing until it is used. `lock_path` is the warehouse lock's file. */
Warehouse *warehouse_new(Duck *duck, Ledger *ledger, const char *path, const char *lock_path);

/* A warehouse in front of `base`: it writes its own file, and reads from `base` a table that it lacks. */
Warehouse *warehouse_new_overlay(Warehouse *base, const char *path, const char *lock_path);

/* Says that an overlay's table only adds to the one beneath it: later sessions begin with session_extend. */
void warehouse_extend(Warehouse *warehouse, const char *table);

void warehouse_free(Warehouse *warehouse);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Warehouse, warehouse_free)

/* From now on, another program that holds the file fails a session at once. */
void warehouse_set_no_wait(Warehouse *warehouse);

void warehouse_set_notice(Warehouse *warehouse, WaitNotice *notice);

/* Reads the mirror on a thread, for a caller that has other work to do before it asks for states. */
void warehouse_warm_up(Warehouse *warehouse);

/* The states as they are now. Starts no DuckDB while the mirror holds. */
States *warehouse_states(Warehouse *warehouse, GError **error);

/* Those of an overlay's own file. */
States *warehouse_own_states(Warehouse *warehouse, GError **error);

/* warehouse_states without waiting: while someone is writing, the mirror as it is, or a failure if there is
 * none. */
States *warehouse_glance(Warehouse *warehouse, GError **error);

/* Clears away what a killed writer left: a log to fold into the file, a half-made copy. Never waits. */
void warehouse_tidy(Warehouse *warehouse);

/* Between hold and release the file stays attached between sessions, unless someone is waiting. */
void warehouse_hold(Warehouse *warehouse);
void warehouse_release(Warehouse *warehouse);

/* Moves what the warehouse has to tell, such as READER_LEFT_BEHIND, to the list. */
void warehouse_take_problems(Warehouse *warehouse, Problems *problems);

/* For sessions: the file is attached from enter to leave. */
bool warehouse_enter(Warehouse *warehouse, Access access, GError **error);
void warehouse_leave(Warehouse *warehouse);

/* This file's own states if they can be had without opening it, as they can once entered; else NULL. */
States *warehouse_recall(Warehouse *warehouse);
