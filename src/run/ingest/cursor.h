/* Moving an ingest's cursor.
 *
 * Invariants:
 * - With a key, the cursor is no later than the start of the fetch that set it. A row that is edited during a
 *   fetch may lie behind the page that is being read, and only so is it sure to come with the next.
 * - It never moves back, but to restore that (run/ingest/ahead.h). */
#pragma once

#include "run/ingest/order.h"

/* How the relation's rows are ranked. `order->rank` stays NULL if none of them has a cursor. */
bool cursor_rank(const Ingest *ingest, Transaction *tx, const Relation *relation, CursorOrder *order,
                 GError **error);

/* Notes a rewind if a row of the relation was also committed at one of the fetch's checkpoints, with a lower
 * cursor. Call it before the write. */
bool cursor_note_repeats(Ingest *ingest, Transaction *tx, const CursorOrder *order, const FetchState *fetch,
                         GError **error);

/* Moves the saved cursor to the largest value that the invariants allow, and notes where the next one has
 * to look back to. With `repeated`, it reads REPEATS_TABLE. `seen_until` is the cursor from before a fetch
 * that is looking back; otherwise NULL. */
bool cursor_advance(Ingest *ingest, Transaction *tx, const CursorOrder *order, const FetchState *fetch,
                    const char *seen_until, bool repeated, GError **error);
