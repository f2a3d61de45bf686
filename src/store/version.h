/* A version of a table: its rows, side tables and state at one time, wherever they are kept now. */
#pragma once

#include "store/writes.h"

typedef struct {
    TableState *state;
    char *rows;        /* a relation, with _loaded_at */
    GHashTable *parts; /* each side table's part to a SELECT of its rows */
} TableVersion;

/* Takes `rows`. */
TableVersion *version_new(const TableState *state, char *rows);
void version_free(TableVersion *version);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TableVersion, version_free)

TableVersion *version_current(Session *session, const TableState *state, GError **error);

/* Whether the log reaches back to before a write. */
bool version_is_logged(const TableState *state, const WriteRecord *record);

/* The version before the last of `count` records, as state_before takes them. The log must reach it. */
TableVersion *version_before(Session *session, const TableState *state, WriteRecord *const *records,
                             guint count, GError **error);

/* A SELECT of the rows that the table had before `at_us` and has lost since, as `columns` and _loaded_at. */
char *version_lost_rows(Session *session, const TableState *state, const Columns *columns, int64_t at_us);

/* The same for those that it still has. */
char *version_kept_rows(Session *session, const TableState *state, const Columns *columns, int64_t at_us);

/* A relation of rows that the table had before `at_us`, with the _file that each had then under `key`. With
 * `only`, it has just those whose _file has changed since. */
char *version_relabel(Session *session, const TableState *state, Strings key, const char *select,
                      int64_t at_us, bool only);
