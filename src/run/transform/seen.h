/* What each input row held when paid code processed it, so that a row which comes back the same, after an
 * undo or a restore upstream, is not paid for again. It is the side table "seenSLOT":
 *
 *     "in:KEY"…, hash UHUGEINT
 *
 * It counts only while the position says `remembers`. */
#pragma once

#include "run/transform/new_rows.h"
#include "store/version.h"

/* Brings it up to the chunk, and sets position->remembers. With `prune`, it forgets the rows that are gone.
 */
bool seen_update(Transaction *tx, const NewRows *rows, const Chunk *chunk, const InputProgress *progress,
                 bool prune, Position *position, GError **error);

/* StepKind.count_repeats. */
bool seen_count_repeats(Session *session, const TableState *state, const TableVersion *then,
                        const TableVersion *input, int64_t *count, GError **error);
