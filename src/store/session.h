/* One use of the warehouse, on a connection of its own, where plain names and main.NAME find its tables.
 * A read session of a warehouse that has no file yet sees no tables, and makes no file. Other threads commit
 * meanwhile: to read rows and states of one moment, use session_freeze. */
#pragma once

#include "duck/statement.h"
#include "store/format.h"
#include "store/warehouse.h"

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

/* The full SQL name of one of a table's side tables: a table in _croft for state that has a row for each key.
 * Its user creates it, inside a transaction. It goes with its table through trash, restore, rename and
 * rebuild. */
char *session_side_table(Session *session, const char *table, const char *part);
bool session_has_side_table(Session *session, const char *table, const char *part);

/* Its name within the schema. */
char *side_table_name(const char *table, const char *part);

/* The parts of all of a table's side tables. */
GStrv session_side_tables(Session *session, const char *table, GError **error);

/* Stores these states in the session's open transaction, and commits it. For store/ alone. */
bool session_commit(Session *session, const GPtrArray *states, GError **error);
