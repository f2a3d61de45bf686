/* `preview`: the steps of a run, aimed at a database in front of the warehouse, and then compared with it. An
 * input that was never built is previewed too. */
#pragma once

#include "api/operation.h"
#include "api/preview/diff.h"
#include "plan/selectors.h"

typedef struct {
    Selectors selectors;
    int64_t rows; /* the most that asset code gets or gives; negative for the default */
    bool rebuild, fresh;
    const char *where;   /* a condition for the input rows of the named transforms; may be NULL */
    const char *command; /* as the history is to show it */
} PreviewRequest;

typedef struct {
    GPtrArray *diffs;   /* of PreviewDiff */
    bool needs_rebuild; /* it started over a table that a plain run would go on from */
} PreviewResult;

const PreviewResult *api_preview(Operation *op, const PreviewRequest *request, GError **error);
