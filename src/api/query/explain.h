/* Turns DuckDB's words for a failed query into the project's, with a hint and a place. */
#pragma once

#include "project/asset.h"
#include "store/warehouse.h"

typedef struct {
    const char *sql;
    bool has_params;
    const GPtrArray *assets;
    Warehouse *warehouse;
    bool served; /* it came from a program, and not from a command line */
} QueryContext;

void query_explain(const QueryContext *query, Problem *problem);
