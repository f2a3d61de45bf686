/* The warehouse: the DuckDB file that holds the tables and, in the schema _croft, their states.
 *
 * It shares one attachment (store/attachment.h) among the sessions of all threads.
 *
 * Invariants:
 * - The file is attached only while a session or a hold is open, and under the warehouse lock: shared for
 *   reading, exclusive for writing. Nobody keeps a session while asset code or the network runs.
 * - An operation that only reads is the exception (ReadMode). It attaches a replica rather than wait for the
 *   lock, and gives the lock up once it has attached, so that a writer can leave it behind.
 * - The state cache is saved under that lock. When it does not hold, the states are read from the file, and
 *   each table is compared with its state.
 * - Threads may have sessions at once, but a thread has one at a time. */
#pragma once

#include "store/database_file.h"
#include "store/replica/primary.h"
#include "store/state.h"
#include "store/warehouse_settings.h"

/* Touches nothing until it is used. The paths are copied, and the rest must outlive it. */
Warehouse *warehouse_new(const WarehouseSettings *settings);
void warehouse_free(Warehouse *warehouse);
const WarehouseSettings *warehouse_settings(const Warehouse *warehouse);
const Primary *warehouse_primary(const Warehouse *warehouse);

/* The states as they are now. Starts no DuckDB while the cache holds. */
States *warehouse_states(Warehouse *warehouse, GError **error);

/* Those of an overlay's own file. */
States *warehouse_own_states(Warehouse *warehouse, GError **error);

/* warehouse_states without waiting: while someone is writing, the states from before, or a failure if the
 * cache has none. */
States *warehouse_peek(Warehouse *warehouse, GError **error);

/* Clears away what a killed writer left: a log to fold into the file, a half-made copy. Never waits. */
void warehouse_tidy(Warehouse *warehouse);

/* Between hold and release the file stays attached between sessions, unless someone is waiting. */
void warehouse_hold(Warehouse *warehouse);
void warehouse_release(Warehouse *warehouse);

/* The tables of an overlay that only add to those beneath them. Later sessions see both: session_extend. */
void warehouse_extend(Warehouse *warehouse, const char *table);
GStrv warehouse_extended(Warehouse *warehouse);

/* Moves what the warehouse has to tell, such as READER_LEFT_BEHIND, to the list. */
void warehouse_take_problems(Warehouse *warehouse, Problems *problems);

/* For an open session: whether it reads a replica, whether that is still current, and when what it reads was
 * written. */
bool warehouse_reads_replica(const Warehouse *warehouse);
bool warehouse_replica_is_current(const Warehouse *warehouse);
int64_t warehouse_written_us(const Warehouse *warehouse);

/* The rest is for sessions. The file is attached from enter to leave, and asking for states cannot fail. */
bool warehouse_enter(Warehouse *warehouse, Access access, GError **error);
void warehouse_leave(Warehouse *warehouse);

/* Begins a transaction on `db`, and returns the states that go with the rows it sees. */
States *warehouse_begin_snapshot(Warehouse *warehouse, Db *db, GError **error);

/* Stores an array of TableState in the open transaction of `db`, and commits it. */
bool warehouse_commit(Warehouse *warehouse, Db *db, const GPtrArray *changed, GError **error);
