/* What the operations share that write tables outside a run. Each is numbered as a run is, so that `changes`
 * shows it and `undo` takes it back. */
#pragma once

#include "api/snapshot.h"
#include "store/record.h"

/* Opens the project, finishes what a killed command left, and waits for any write. */
ProjectSnapshot *edit_snapshot(Operation *op, GError **error);

/* Enters it in the history of runs, once nothing is left to ask, and sets `runId`. */
Recording edit_begin(Operation *op, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Returns `done`. */
bool edit_end(Operation *op, const Recording *recording, bool done);

/* After the table has become another version of itself: what was noted about the last is not true of this. */
void edit_forget_notes(Project *project, const TableState *state);

/* For a name that a user typed. Fails with USAGE_ERROR or, if a token is being carried out, as a stale one.
 */
const TableState *edit_require_table(const Operation *op, States *states, const char *name, GError **error);

/* The same, for work that needs its rows in this database. */
const TableState *edit_require_rows(const Operation *op, States *states, const char *name, GError **error);
