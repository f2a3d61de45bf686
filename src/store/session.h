/* One use of the warehouse, on a connection of its own, where plain names and main.NAME find its tables.
 * A read session of a warehouse that has no file yet sees no tables, and makes no file. Other threads commit
 * meanwhile: to read rows and states of one moment, use session_freeze. */
#pragma once

#include "duck/statement.h"
#include "store/format.h"
#include "store/warehouse.h"

typedef struct {
    Warehouse *warehouse;
    Warehouse *base; /* beneath an overlay; otherwise NULL */
    Db *db;
    const char *catalog; /* where its writes go */
    States *frozen;
    GStrv extended; /* by session_extend */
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
