/* Attaching a warehouse's file, or a replica of it, and letting it go. It goes one way: take the lock, wait
 * for other programs, learn the states, attach. One thread calls at a time. */
#pragma once

#include "store/database_file.h"
#include "store/holder.h"
#include "store/lock.h"
#include "store/replica/pool.h"
#include "store/state_cache.h"
#include "store/warehouse_settings.h"

typedef struct {
    const WarehouseSettings *settings;
    Primary primary;
    Problems *problems; /* warnings that nobody has been told yet */

    Db *db;
    bool attached;
    Lock *lock;          /* NULL for a read that has given it up */
    Lock *tracking;      /* of a write, for the block map */
    ReplicaPin *replica; /* if that is what is attached */
    int64_t written_us;  /* as of the attach */
    Access access;
    int commits;      /* since it was attached */
    StateCache cache; /* while attached, its states are the truth. A commit replaces them whole */
    bool uncacheable; /* they may not be the file's: attach anew for the next session, and read them again */

    /* What one step has waited for in vain, the next does not wait for. */
    bool found_busy;
    Holder holder;
    bool warned_of_reader, warned_of_checkpoint;
} Attachment;

/* Touches nothing. The settings must outlive it. */
Attachment attachment_new(const WarehouseSettings *settings);
void attachment_clear(Attachment *attachment);

bool attachment_open(Attachment *attachment, Access access, const WaitPolicy *policy, GError **error);

/* After a write, this is the checkpoint. Not for a warehouse in memory, which stays until it is cleared. */
void attachment_close(Attachment *attachment);

/* Whether the file is to be let go before the next session. */
bool attachment_must_close(const Attachment *attachment);

/* Takes the error of a checkpoint, which loses nothing, as a warning. */
void attachment_warn_of_checkpoint(Attachment *attachment, GError **error);

/* False if no replica is attached. */
bool attachment_replica_is_current(const Attachment *attachment);
