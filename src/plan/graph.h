/* The assets and what each depends on. */
#pragma once

#include "project/asset.h"

typedef struct Node {
    const Asset *asset;
    guint index;        /* its place in the order */
    GPtrArray *needs;   /* of Node: its inputs, and the tables that its checks read */
    GPtrArray *readers; /* of Node: those that need it */
    bool scheduled;     /* it has a schedule, or needs an asset that has, at any depth */
} Node;

typedef struct {
    GPtrArray *assets;
    GPtrArray *nodes; /* each after all that it needs, but for the members of a cycle; ties go by name */
    GHashTable *by_name;
} Graph;

/* Keeps a reference to `assets`, and adds to their problems what only the whole shows: UNKNOWN_TABLE and
 * CYCLE. An edge that would close a cycle is left out. */
Graph *graph_new(GPtrArray *assets);
void graph_free(Graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Graph, graph_free)

const Node *graph_find(const Graph *graph, const char *name);

/* The asset that makes a table: its own, or its history. */
const Node *graph_find_maker(const Graph *graph, const char *table);

/* `marks` has one for each node, by its index. Sets those of all that a marked node needs, at any depth. */
void graph_mark_upstream(const Graph *graph, bool *marks);
void graph_mark_downstream(const Graph *graph, bool *marks);

/* As graph_find, for a name that a user typed: USAGE_ERROR with a did-you-mean. */
const Node *graph_require(const Graph *graph, const char *name, GError **error);
