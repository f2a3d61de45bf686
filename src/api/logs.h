/* `logs`: what an asset's last step printed, what has failed, its requests, or past runs. It waits only to
 * follow. */
#pragma once

#include "api/operation.h"

typedef struct {
    const char *asset; /* NULL for all, or for the log that was written last */
    bool runs, failed, preview, calls;
    const char *where; /* for `calls`; may be NULL */
    int64_t limit;     /* the last so many lines or runs; 0 for all, negative for the default */

    /* Reads the log on until its step ends. `show`, if given, then gets the lines as they come, and the
     * result has none. */
    bool follow;
    bool (*show)(void *listener, const json_t *lines, GError **error);
    void *listener;
} LogsRequest;

typedef struct {
    const json_t *runs;  /* with `runs`: as the ledger has them */
    const json_t *steps; /* with an asset as well: its step in each */
    const json_t *calls; /* with `calls` */
    int64_t all_calls;   /* before the limit */
    const json_t *lines; /* otherwise */
    const char *asset;   /* whose log they are; may be NULL */
} LogsResult;

const LogsResult *api_logs(Operation *op, const LogsRequest *request, GError **error);
