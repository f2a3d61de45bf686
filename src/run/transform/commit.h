/* The commit of a transform's output: its rows, checks, positions, queues and lineage, together or not at
 * all. */
#pragma once

#include "load/loader.h"
#include "run/transform/inputs.h"

/* Replaces the table with the loader's rows. */
bool transform_commit_whole(InputSnapshot *snapshot, Loader *loader, GError **error);

/* Merges a chunk into the table. `rows_before` is how many output rows came before it, for messages.
 * A chunk that was joined from several is refused if it changes a column: which types come of that must not
 * depend on how many chunks happened to be waiting. */
bool transform_commit_chunk(InputSnapshot *snapshot, const Chunk *chunk, int64_t rows_before, GError **error);
