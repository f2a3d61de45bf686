/* The schema _croft: format 1, as docs/reference/format.md describes it. `catalog` names an attached
 * database. */
#pragma once

#include "duck/db.h"
#include "store/state.h"

enum {
    STORE_FORMAT = 1
};

/* The option under which croft makes a database, since DuckDB 1.x refuses one of DuckDB 2's own version. */
#define STORAGE_OPTION "STORAGE_VERSION 'v1.4.0'"

/* Sets `present` if the database has the schema. One of a later format, or another tool's, is
 * DB_NEWER_FORMAT. */
bool format_check(Db *db, const char *catalog, const char *path, bool *present, GError **error);

/* Makes the schema or, if it is `present`, what an earlier release's lacks. */
bool format_create(Db *db, const char *catalog, bool present, GError **error);

States *format_read_states(Db *db, const char *catalog, GError **error);

/* `known` says that the table may have a stored state already. */
bool format_write_state(Db *db, const char *catalog, const TableState *state, bool known, GError **error);
