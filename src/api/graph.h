/* `graph`: the assets, what each reads, and its state. */
#pragma once

#include "api/asset_status.h"

typedef struct {
    Selectors selectors;
    bool mermaid;
} GraphRequest;

typedef struct {
    GPtrArray *assets;   /* of AssetStatus: those that are selected, in graph order */
    const char *mermaid; /* a flowchart, if it was asked for */
} GraphResult;

const GraphResult *api_graph(Operation *op, const GraphRequest *request, GError **error);
