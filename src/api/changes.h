/* `changes`: what one write did to a table. */
#pragma once

#include "api/operation.h"

typedef struct {
    const char *asset;
    const char *run; /* as typed; NULL for the last write that changed a row */
    int limit;       /* on the rows shown of each kind: added, updated and deleted */
} ChangesRequest;

typedef struct {
    const json_t *changes; /* the operation's data */
    int64_t at_us;
    Strings key;

    /* As sample_take gives them, or NULL. The rows of the last two go in pairs. */
    const json_t *added, *deleted, *updated_from, *updated_to;
} ChangesResult;

const ChangesResult *api_changes(Operation *op, const ChangesRequest *request, GError **error);

/* A run's number, as typed. Fails with USAGE_ERROR. */
bool run_id_parse(const char *text, int64_t *id, GError **error);
