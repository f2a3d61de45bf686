/* A chunk that could not commit is kept, so that the next step can commit it without running the code again.
 * It holds while the code, the rules, the table, the inputs that are looked up and the chunk's own input rows
 * are as they were. Rows that have reached the input since do not matter. The output of a whole-table
 * transform is one chunk, with all of its inputs looked up. */
#pragma once

#include "run/transform/snapshot.h"

/* Keeps the chunk that follows the last commit. */
bool transform_keep(const Snapshot *snapshot, const Chunk *chunk, GError **error);

/* The kept chunk, whose output is in `spool`, if it still holds; otherwise NULL, and it is dropped. */
Chunk *transform_find_kept(const Snapshot *snapshot, const char *spool);

/* Where a kept chunk's output is. */
char *transform_kept_spool(const Step *step);
