/* What a DuckDB file says of its own blocks, read without DuckDB and without a lock.
 *
 * A file is three headers and then blocks of one size. A checkpoint writes new data to free blocks only, adds
 * to metadata blocks in place, and ends by writing a header. So for as long as a header stands, no data block
 * that it uses changes. */
#pragma once

#include "base/collections.h"

enum {
    HEADERS_BYTES = 3 * 4096
};

typedef struct {
    int64_t iteration; /* each checkpoint adds one */
    uint64_t checksum; /* of its header */
    uint64_t free_list;
    int64_t block_count, block_bytes;
    guint8 headers[HEADERS_BYTES];
} Checkpoint;

/* The latest one. False if this is no database, or a header is half written. */
bool checkpoint_read(int fd, Checkpoint *checkpoint);

typedef enum {
    BLOCK_DATA,
    BLOCK_FREE, /* though a commit that is still in the log may have taken it */
    BLOCK_METADATA,
} BlockUse;

/* A BlockUse for each block. NULL if they cannot be told, as when a later checkpoint has overwritten them. */
GByteArray *checkpoint_block_uses(const Checkpoint *checkpoint, int fd);

int64_t checkpoint_block_offset(const Checkpoint *checkpoint, int64_t block);

/* Whether a block agrees with the checksum that it starts with. That finds a block that is half written. It
 * cannot tell two blocks apart: it is the same for any order of their words, and equal words cancel. */
bool block_is_whole(const guint8 *bytes, size_t length);
