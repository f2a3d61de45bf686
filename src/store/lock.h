/* Locks between croft processes, and between threads: each is an open file description's lock on a file in
 * .croft/locks/, so it ends with its process, and can be looked at without being taken. */
#pragma once

#include "base/problem.h"

typedef struct Lock Lock;

/* Hears, on the thread that waits, what a wait of over a second is for: "duckdb to close the database". */
typedef void WaitNotice(const char *what);

typedef struct {
    int64_t start_us;
    WaitNotice *notice; /* NULL once it has heard, or when nobody listens */
} Wait;

Wait wait_begin(WaitNotice *notice);

/* Sleeps between two tries. Fails on Ctrl-C. */
bool wait_nap(Wait *wait, int64_t nap_us, const char *what, GError **error);

/* NULL without an error when someone else has it. Someone who may only read the project, and so cannot make
 * the lock's file, is granted a shared lock all the same: DuckDB's own lock still guards the database. */
Lock *lock_try(const char *path, bool exclusive, GError **error);

/* Waits for an exclusive lock, until Ctrl-C. */
Lock *lock_wait(const char *path, WaitNotice *notice, const char *what, GError **error);

/* Whether a try would fail now. */
bool lock_is_held(const char *path, bool exclusive);

void lock_release(Lock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lock, lock_release)
