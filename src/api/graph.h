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

/* Fills `data` with all that a column, given as "orders.amount", feeds: see column_graph_reach. Returns
 * `data`. */
const json_t *api_graph_column(Operation *op, const char *column, GError **error);

/* The same, with `sources`: the columns that it is made from, at any depth. */
const json_t *api_graph_lineage(Operation *op, const char *column, GError **error);
