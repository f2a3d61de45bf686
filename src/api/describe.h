/* `describe`: all that is known of one table. When the database cannot be read at once, what needs it is left
 * out, with a warning. */
#pragma once

#include "api/asset_status.h"

typedef struct {
    const char *asset;
} DescribeRequest;

typedef struct {
    const AssetStatus *status;
    const json_t *description; /* the operation's data */
    const json_t *writes;      /* its last steps, as the ledger has them */
} DescribeResult;

const DescribeResult *api_describe(Operation *op, const DescribeRequest *request, GError **error);
