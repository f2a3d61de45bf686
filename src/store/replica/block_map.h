/* For each block of the database, the checkpoint since which it has not changed. With that a replica is
 * brought up to date at the cost of what changed, and not of the file's size.
 *
 * A block that holds data in two checkpoints running is the same in both. Writers carry the map from each
 * checkpoint to the next. Where they missed one, every block counts as new; and after a write that was not
 * theirs, a new lineage starts, in which no replica is known to have anything. */
#pragma once

#include "store/lock.h"
#include "store/replica/primary.h"

typedef struct {
    char *lineage;
    int64_t iteration;
    GByteArray *uses; /* of BlockUse */
    GArray *since;    /* of int64_t: an iteration, or 0 for a block that holds no data */
} BlockMap;

/* The map of the view's checkpoint. NULL as for checkpoint_block_uses. */
BlockMap *block_map_new(const Primary *primary, const PrimaryView *view);
void block_map_free(BlockMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlockMap, block_map_free)

bool block_map_is_unchanged(const BlockMap *map, int64_t block, int64_t since_iteration);

/* A writer calls these under its lock, before it attaches and after it detaches. Neither fails: without the
 * map, a replica has to be compared in full. The first gives NULL if there is nothing to track. */
Lock *block_map_begin_write(const Primary *primary);
void block_map_end_write(const Primary *primary, Lock *tracking);

/* Removes the primary's folder, which ends the tracking, if the map is all that is left in it. */
void block_map_tidy(const Primary *primary);
