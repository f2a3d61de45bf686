/* Cursor values that lie in the future. A cursor that has followed one passes over every change until then.
 */
#pragma once

#include "run/ingest/order.h"

/* In seconds from 1970. A moment after this is not explained by an edit during the fetch, or by a clock that
 * runs fast. */
int64_t ahead_limit_s(void);

/* Warns with CURSOR_AHEAD of the rows beyond that limit, of which `largest` is the farthest. */
bool ahead_warn_of_rows(const CursorOrder *order, Transaction *tx, const char *largest, GError **error);

/* The same for the cursor of an ingest without a key, which cannot be held back. */
bool ahead_warn_of_append(const Ingest *ingest, Transaction *tx, GError **error);

/* If a keyed ingest's saved cursor is later than its last commit, moves it back to the last value that the
 * table holds from before it ran ahead. Opens the warehouse only then. */
bool ahead_heal(Ingest *ingest, GError **error);
