/* A project's assets and their tables' states at one moment: what a plan is made from, and what is reported
 * on. */
#pragma once

#include "api/operation.h"
#include "plan/verdict.h"

typedef struct {
    Graph *graph;
    Facts facts;
} ProjectSnapshot;

/* Opens the project, and waits for nobody: during a write, it has the states from before it. The operation
 * owns the snapshot. */
ProjectSnapshot *snapshot_to_read(Operation *op, GError **error);

/* For an operation that goes on to write: it waits for a write in progress, so the states are the true ones.
 */
ProjectSnapshot *snapshot_to_write(Operation *op, GError **error);

/* Fills facts.changed_files, which may mean reading data files. */
void snapshot_find_changed_files(ProjectSnapshot *snapshot, Project *project);

/* Fills facts.refusals. */
void snapshot_find_refusals(ProjectSnapshot *snapshot);
