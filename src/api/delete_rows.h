/* `delete --where`, for api_delete. */
#pragma once

#include "api/operation.h"

/* `asset` is NULL for a table whose file is gone. */
bool delete_rows(Operation *op, const char *table, const Asset *asset, const char *condition, int64_t *rows,
                 GError **error);
