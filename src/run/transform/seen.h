/* What each input row held when it was processed, so that one which comes back the same is passed over: after
 * an undo, a restore or a rebuild upstream, or a change to a column that `watch` leaves out. It is kept for
 * paid code, and for any with `watch` or `refresh`, in the side table "seenSLOT":
 *
 *     "in:KEY"…, digests UBIGINT[], at_us BIGINT
 *
 * It counts only while the position has a `digest`. A row that failed or waits is not in it. */
#pragma once

#include "project/asset.h"
#include "run/transform/new_rows.h"
#include "store/version.h"

/* Sets rows->digest, and adds the copy's columns to those that the position records. */
void seen_begin(NewRows *rows, const Asset *asset);

/* A condition for the rows of the input that the code has not had as they are now. Only those whose keys the
 * SELECT `keys` gives are asked about. */
char *seen_unseen(Session *session, const Asset *asset, const NewRows *rows, const char *keys);

/* A relation with the keys of the rows that `refresh` has come for; NULL if there can be none. */
char *seen_expired(Session *session, const Asset *asset, const NewRows *rows);

/* Sets rows->needless. */
bool seen_count_needless(Session *session, const Asset *asset, NewRows *rows, GError **error);

/* Brings it up to the chunk, and notes that in `position`. With `prune`, it forgets the rows that are gone.
 */
bool seen_update(Transaction *tx, const Asset *asset, const NewRows *rows, const Chunk *chunk,
                 const InputProgress *progress, bool prune, Position *position, GError **error);

/* StepKind.count_repeats. */
bool seen_count_repeats(Session *session, const Asset *asset, const TableState *state,
                        const TableVersion *then, const TableVersion *input, int64_t *count, GError **error);
