/* `graph --column`: following one column through the project. */
#pragma once

#include "api/operation.h"

/* Fills `data` with all that a column, given as "orders.amount", feeds: see column_graph_uses. Returns
 * `data`. */
const json_t *api_column_uses(Operation *op, const char *column, GError **error);

/* The same, with `sources`: the columns that it is made from, at any depth. */
const json_t *api_column_lineage(Operation *op, const char *column, GError **error);
