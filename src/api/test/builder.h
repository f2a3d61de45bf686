/* Answers what runtime/testing/ asks: above all, to build one asset from given rows, in a sandbox. It works
 * on a thread of its own, one question at a time, so that its worker can be listened to meanwhile. */
#pragma once

#include "api/snapshot.h"
#include "worker/worker.h"

typedef struct Builder Builder;

/* The worker may query the `readable` tables of the real warehouse. Free the builder before the worker. */
Builder *builder_new(Project *project, const ProjectSnapshot *snapshot, Worker *worker, Strings readable);
void builder_free(Builder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Builder, builder_free)

/* Takes a message that is a question, and otherwise returns false. */
bool builder_take(Builder *builder, json_t *message);

/* Fails with USAGE_ERROR for an asset that no test can build, and as a run would for one that is broken. */
const Node *builder_require(const Graph *graph, const char *name, GError **error);
