/* A project's assets and their states: what a plan is made from, and what the commands that only look report
 * on. */
#pragma once

#include "plan/verdict.h"
#include "project/project.h"

typedef struct {
    Graph *graph;
    Facts facts;
} ProjectSnapshot;

/* Waits for nobody: during a write, it has the states from before it. */
ProjectSnapshot *project_snapshot_new(Project *project, GError **error);

/* For a command that goes on to write: it waits for a write in progress, so the states are the true ones. */
ProjectSnapshot *project_snapshot_to_write(Project *project, GError **error);

/* Fills facts.changed_files, which may mean reading data files. */
void project_snapshot_files(ProjectSnapshot *snapshot, Project *project);

/* Fills facts.refusals, for a forecast. */
void project_snapshot_refusals(ProjectSnapshot *snapshot);

void project_snapshot_free(ProjectSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProjectSnapshot, project_snapshot_free)
