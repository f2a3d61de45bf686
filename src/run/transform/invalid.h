/* `skipInvalid`: an input row whose output breaks a check of single rows fails alone. */
#pragma once

#include "run/step.h"
#include "run/transform/chunk.h"

/* Returns the chunk as it is with those rows among the failed, and has `write` leave their outputs out. If
 * they are more than may fail, nothing is left out, and the checks then refuse the chunk. `failed_before`
 * counts the rows that have failed in this step's earlier chunks. */
Chunk *chunk_without_invalid(const Step *step, Transaction *tx, const Chunk *chunk, int64_t failed_before,
                             TableWrite *write, GError **error);
