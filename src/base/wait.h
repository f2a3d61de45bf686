/* Waiting for another process, in a way that can be cancelled and that tells what it waits for. */
#pragma once

#include "base/cancel.h"

/* How one operation waits. */
typedef struct {
    const Cancel *cancel;
    bool no_wait; /* a database or an asset that is busy is an error */

    /* Hears, on the thread that waits, what a wait of over a second is for: "duckdb to close the database".
     * May be NULL. */
    void (*notice)(void *listener, const char *what);
    void *listener;
} WaitPolicy;

typedef struct {
    const WaitPolicy *policy;
    int64_t start_us;
    bool noticed;
} Wait;

Wait wait_begin(const WaitPolicy *policy);
bool wait_is_over(const Wait *wait, int64_t patience_us);

/* Sleeps between two tries. Fails once the operation is cancelled. */
bool wait_sleep(Wait *wait, int64_t sleep_us, const char *what, GError **error);
