/* The replicas that croft's own readers share: N.duckdb in the primary's folder.
 *
 * Readers make them, so a write waits for none of it. A reader pins one with a shared lock. One that finds
 * none current brings an unpinned one up to date, or adds one. */
#pragma once

#include "store/lock.h"
#include "store/replica/replica.h"

typedef struct {
    char *path;
    json_t *note;
    Lock *lock;
} ReplicaPin;

/* Pins a replica that is current. `lag_us` is as for replica_is_current, and the last as in Replica. */
ReplicaPin *replica_pool_pin(const Primary *primary, const WaitPolicy *policy, int64_t lag_us,
                             bool only_while_written, GError **error);
void replica_unpin(ReplicaPin *pin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReplicaPin, replica_unpin)

/* The lock by which a server keeps the pool. NULL without an error when another has it. */
Lock *replica_pool_keep(const Primary *primary, GError **error);

/* Removes the replicas that are not pinned, and the folder if none is left in it, unless the pool is kept or
 * a write is going on. Never waits. */
void replica_pool_tidy(const Primary *primary);
