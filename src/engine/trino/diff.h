/* How the rows of two tables differ. Merging, previews and copying changes down all start from this SELECT.
 *
 * It names a table's columns by position, so that none can clash with its own:
 *
 *     change       'added', 'removed' or, with a key, 'changed'
 *     c0, c1, …    the new row, or the removed one
 *     stamp        its _loaded_at
 *     o0, o1, …    with a key: the old row
 *     id, last     without one: what equal rows share, and whether this is the last of them that is removed
 *
 * Trino cannot delete one of several equal rows. So those that stay beside a removed one are listed too, as
 * 'kept', to be deleted with it and written again. */
#pragma once

#include "engine/trino/client.h"

typedef struct {
    const EngineTable *table; /* has the new rows */
    const char *old;          /* what can stand after FROM */
    const Columns *old_columns;
    bool float_tolerance;
} TrinoDiff;

char *diff_sql(const Engine *engine, const TrinoDiff *diff);

/* A condition: whether a keyed row's value in a column has changed. */
char *diff_differs(const TrinoDiff *diff, guint index, const char *new_value, const char *old_value);

/* SQL for the `id` of a row whose columns have their own names. */
char *diff_row_id(const Columns *columns, const char *qualifier);

/* A condition that two such rows have the same key. With `right` NULL, that row is one of the SELECT's, as
 * `s`.
 */
char *diff_same_key(const EngineTable *table, const char *left, const char *right);
