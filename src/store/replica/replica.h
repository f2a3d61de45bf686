/* A replica: a copy of the database as it was after one commit, made while a writer may be at work.
 *
 * It is what a crash at that moment would have left: the header, the log, and the blocks that they use. None
 * of those changes until the next checkpoint ends, so a copy is whole if the header is still the same when
 * it is done. If not, the next try copies only what has changed.
 *
 * A note in the primary's folder says what each replica holds. It is removed before the replica is written
 * to, and believed only while the replica is as it was left and the machine has not restarted. */
#pragma once

#include "base/cancel.h"
#include "store/replica/primary.h"

typedef struct {
    const char *path;
    const char *note; /* its name */
    bool with_log;    /* otherwise it has the last checkpoint, and no commit since */

    /* The copying ends with DB_BUSY once nobody is writing, and the database itself can be read. */
    bool only_while_written;
} Replica;

/* Makes the replica hold what the database holds now. The caller has it to itself. */
bool replica_sync(const Primary *primary, const Replica *replica, const Cancel *cancel, GError **error);

/* NULL unless there is one to believe. */
json_t *replica_note(const Primary *primary, const Replica *replica);

/* Whether the replica of this note has every commit of the view. While someone is writing, one that is
 * younger than `lag_us` need only have the same checkpoint. */
bool replica_is_current(const Primary *primary, const json_t *note, const PrimaryView *view, int64_t lag_us);

/* When it was made, and when the database had last been written to by then. */
int64_t replica_made_us(const json_t *note);
int64_t replica_written_us(const json_t *note);

void replica_remove(const Primary *primary, const Replica *replica);
