/* A cancel token: how a front end tells an operation to stop. Every wait and long loop looks at it. */
#pragma once

#include "base/problem.h"

#include <stdatomic.h>

typedef struct {
    atomic_bool requested;
} Cancel;

/* Any thread may call, and so may a signal handler. Returns whether it had been requested before. */
bool cancel_request(Cancel *cancel);

/* In these two, NULL is a token that is never cancelled. */
bool cancel_requested(const Cancel *cancel);

/* Fails with INTERRUPTED once it has been requested. */
bool cancel_check(const Cancel *cancel, GError **error);
