/* An input's queue: the rows behind the position that are not done. They were asked for with --redo, or had
 * no result when a chunk was cut, or made the code throw. It is the side table "queueSLOT":
 *
 *     "in:KEY"…, stamp_us BIGINT, failure VARCHAR
 *
 * `failure` is NULL, or the JSON {code, message}. One that may pass also has {tries, retryUs}. */
#pragma once

#include "project/secrets.h"
#include "run/transform/new_rows.h"
#include "store/transaction.h"

/* Brings the queue up to the chunk, and counts it into `position`. */
bool queue_update(Transaction *tx, const NewRows *rows, const Chunk *chunk, const InputProgress *progress,
                  const Secrets *secrets, Position *position, GError **error);

/* Appends the first of the failed rows to an array, as {key, code, message}. */
bool queue_failures(Transaction *tx, const Position *position, json_t *failures, GError **error);
