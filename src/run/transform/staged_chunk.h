/* A chunk that could not commit is staged, so that the next step can commit it without running the code
 * again. It holds while the code, the checks, the table, the inputs that are looked up and the chunk's own
 * input rows are as they were. Rows that have reached the input since do not matter. The output of a
 * whole-table transform is one chunk, with all of its inputs looked up. */
#pragma once

#include "run/transform/inputs.h"

/* Keeps the chunk that follows the last commit, as staged_save does. */
bool transform_stage(const InputSnapshot *snapshot, const Chunk *chunk, GError **error);

/* The staged chunk, whose output is in `spool`, if it still holds; otherwise NULL, and it is dropped. */
Chunk *transform_find_staged(const InputSnapshot *snapshot, const char *spool);

/* Where a staged chunk's output is. */
char *transform_staged_spool(const Step *step);
