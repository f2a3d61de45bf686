/* Locks between croft processes, and between threads: each is an open file description's lock on a file in
 * .croft/locks/, so it ends with its process, and can be looked at without being taken. */
#pragma once

#include "base/wait.h"

typedef struct Lock Lock;

/* NULL without an error when someone else has it. Someone who may only read the project, and so cannot make
 * the lock's file, is granted a shared lock all the same: DuckDB's own lock still guards the database. */
Lock *lock_try(const char *path, bool exclusive, GError **error);

/* Waits for an exclusive lock, however long and whatever `no_wait` says. */
Lock *lock_wait(const char *path, const WaitPolicy *policy, const char *what, GError **error);

/* Waits for a lock whose holders let go of it when someone waits, and lets earlier waiters go first. NULL
 * without an error once `patience_us` is over; a negative one has no end. */
Lock *lock_queue(const char *path, bool exclusive, const WaitPolicy *policy, int64_t patience_us,
                 const char *what, GError **error);

/* Whether someone is in lock_queue for it. */
bool lock_has_queue(const char *path);

/* Whether a try would fail now. */
bool lock_is_held(const char *path, bool exclusive);

void lock_release(Lock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lock, lock_release)
