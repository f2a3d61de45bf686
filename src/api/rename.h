/* `rename`: moves an asset's file, table and state together, and finds what still has the old name. */
#pragma once

#include "api/operation.h"

typedef struct {
    const char *from, *to;
} RenameRequest;

typedef struct {
    const char *file;         /* where it is now; NULL for a table that has none */
    const json_t *references; /* [{asset, file, line?}] */
} RenameResult;

const RenameResult *api_rename(Operation *op, const RenameRequest *request, GError **error);
