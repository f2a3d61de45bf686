/* `clone`: starts an environment as a copy of the main one. */
#pragma once

#include "api/operation.h"

typedef struct {
    const char *from, *to; /* the databases, as croft.json names them */
    const char *replaced;  /* where the one that it had before is now, relative to the project; or NULL */
    int64_t bytes;
} CloneResult;

const CloneResult *api_clone(Operation *op, GError **error);
