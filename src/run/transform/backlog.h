/* The chunks that wait to commit.
 *
 * Code that makes no requests runs ahead of the commits, and a transaction for every 500 rows would hold a
 * million of them up for minutes. So the chunks that are waiting commit as one. A group that is refused is
 * halved, down to the single chunk at fault: what is saved is what one commit for each chunk would have
 * saved. */
#pragma once

#include "run/host/host.h"
#include "run/transform/inputs.h"

typedef struct {
    InputSnapshot *snapshot;
    GPtrArray *chunks; /* of Chunk, oldest first */
    int64_t since_us;  /* when the oldest came; monotonic */
    int64_t started_us;
    guint group_size; /* the most to try at once */
    int64_t saved;    /* output rows that have committed */
    bool staged;      /* the oldest chunk was refused, and is staged for the next step */
} Backlog;

Backlog *backlog_new(InputSnapshot *snapshot);
void backlog_free(Backlog *backlog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Backlog, backlog_free)

/* Takes the chunk. */
void backlog_add(Backlog *backlog, Chunk *chunk);

/* Whether the host's next message is to be taken before a commit. Waits a moment for one, since a commit
 * costs about as much as fifty thousand rows in it. */
bool backlog_gather(const Backlog *backlog, Host *host);

/* Commits until no chunk is waiting. After a failure, only free the backlog. */
bool backlog_commit(Backlog *backlog, GError **error);
