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

#include "duck/statement.h"
#include "store/attachment.h"
#include "store/format.h"

typedef struct Warehouse Warehouse;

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

/* One use of the warehouse, on a connection of its own, where plain names and main.NAME find its tables.
 * A read session of a warehouse that has no file yet sees no tables, and makes no file. Other threads commit
 * meanwhile: to read rows and states of one moment, use session_freeze. */
typedef struct {
    Warehouse *warehouse;
    Db *db;
    const char *catalog; /* where its writes go */
    States *frozen;
    GStrv extended; /* by session_extend */
    bool entered_base;
} Session;

Session *session_open(Warehouse *warehouse, Access access, GError **error);
void session_close(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_close)

/* Begins a DuckDB transaction, in which every table and state stays as it is now. It may write temp tables
 * and one other attached database; session_thaw commits those. */
bool session_freeze(Session *session, GError **error);
bool session_thaw(Session *session, GError **error);

/* From now on the session reads, under the name of an overlay's table, what merging it into the one beneath
 * would give. The `rows` of its session_state is then an upper bound. */
bool session_extend(Session *session, const TableState *own, GError **error);

/* A table's state, of which `built` may be false. Never NULL. */
TableState *session_state(Session *session, const char *table);

/* The same, never looking through an overlay. */
TableState *session_own_state(Session *session, const char *table);

/* That of the table beneath an overlay. */
TableState *session_base_state(Session *session, const char *table);

/* The full SQL name of a table. */
char *session_table(Session *session, const char *table);

/* That of the table beneath an overlay. */
char *session_base_table(Session *session, const char *table);

/* The full SQL name of one of a table's companions: a table in _croft for state that has a row for each key.
 * Its user creates it, inside a transaction. It goes with its table through trash, restore, rename and
 * rebuild. */
char *session_companion(Session *session, const char *table, const char *part);
bool session_has_companion(Session *session, const char *table, const char *part, bool *found,
                           GError **error);

/* Its name within the schema. */
char *companion_name(const char *table, const char *part);

/* The parts of all of a table's companions. */
GStrv session_companions(Session *session, const char *table, GError **error);

/* Stores these states in the session's open transaction, and commits it. For store/ alone. */
bool session_commit(Session *session, const GPtrArray *states, GError **error);
