/* Lineage across assets: where a column comes from, and what it feeds. It follows the code as it is now, and
 * reads no rows. Each SELECT is traced when it is first needed. */
#pragma once

#include "sql/lineage.h"
#include "validate/validation.h"

typedef struct ColumnGraph ColumnGraph;

/* Does no work yet. The arguments must outlive it. `whole` is a validation of every asset, if one is at hand.
 */
ColumnGraph *column_graph_new(Project *project, const Facts *facts, const Validation *whole);
void column_graph_free(ColumnGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ColumnGraph, column_graph_free)

/* That of the whole project, whose columns it goes by. */
const Validation *column_graph_validation(ColumnGraph *graph, GError **error);

/* {column: {from: ["orders.amount"], fromExact}}; empty unless the asset is SQL that binds. */
json_t *column_graph_sources(ColumnGraph *graph, const Node *node, GError **error);

/* All that a column feeds, at any depth: {column, columns, filters, publishes, unknown}. `columns` are made
 * from it. The rest are assets: those whose rows it or those columns decide, those that publish them, and
 * those that read their tables in a way that cannot be followed, such as TypeScript. */
json_t *column_graph_uses(ColumnGraph *graph, const Node *node, const char *column, GError **error);

/* The same for each column of the built table that the present code changes and another asset uses, with
 * `change`: "edited", "retyped" or "removed". Does no work for an asset that has not been edited. */
json_t *column_graph_edits(ColumnGraph *graph, const Node *node, GError **error);
