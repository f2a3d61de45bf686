/* Changing the rows of a side table, in a way that `undo` can take back. `count` may be NULL. */
#pragma once

#include "store/transaction.h"

/* The format gives a SELECT, whose columns are matched by name. */
bool side_insert(Transaction *tx, const char *part, int64_t *count, GError **error, const char *format, ...);

/* The format gives what follows DELETE FROM and the table's name. */
bool side_delete(Transaction *tx, const char *part, GError **error, const char *format, ...);

/* Leaves it with no rows, or not there at all. */
bool side_clear(Transaction *tx, const char *part, GError **error);

/* Takes back all that was done to the table's side tables from `at_us` on. */
bool sides_rewind(Transaction *tx, int64_t at_us, GError **error);

/* A SELECT of the rows that a side table had before `at_us`. */
char *side_select_before(Session *session, const TableState *state, const char *part, int64_t at_us,
                         GError **error);
