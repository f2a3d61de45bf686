/* The calls of each() that ended in later(). Each comes again with the very same rows, whatever has become of
 * them in the input, so that it makes the same requests and finds its job. The side table "waitingSLOT" has:
 *
 *     call VARCHAR, place BIGINT      the call's id, and the row's place in it
 *     due_us BIGINT
 *     answers VARCHAR                 in place 0: the ids of the call's saved responses, as JSON
 *     stamp_us BIGINT, cells MAP      the row, with each value as text, so that it outlives a change of type
 *     digests UBIGINT[]               as in run/transform/seen.h
 *     superseded BOOLEAN
 *
 * A row that changes, or that --redo names, comes at once by itself, and is then superseded in its call: the
 * code still gets it there, but its result is dropped. A call of none but such rows is forgotten. */
#pragma once

#include "run/transform/new_rows.h"
#include "store/transaction.h"
#include "store/version.h"

/* A column of the copy, if it has resumed rows. */
#define SUPERSEDED_SQL "\"#superseded\""

/* A relation with the key's input side and the `digests` of each row that waits and is not superseded; NULL
 * if there is none. */
char *waiting_keys(Session *session, const char *owner, const NewRows *rows);

/* A SELECT of the `digests` of the rows that wait, in calls that were waiting in the version `then` too, if
 * that is given. NULL if there can be none. */
char *waiting_digests(Session *session, const char *owner, const Position *position,
                      const TableVersion *then);

/* Puts the rows of the calls that are due in front of the others, and sets rows->calls. */
bool waiting_resume(Session *session, const char *owner, NewRows *rows, GError **error);

/* Brings it up to the chunk, and counts it into `position`. */
bool waiting_update(Transaction *tx, const NewRows *rows, const Chunk *chunk, const InputProgress *progress,
                    Position *position, GError **error);
