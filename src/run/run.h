/* Carries out a plan. Steps that do not depend on each other run at once, each on a thread of its own.
 *
 * Invariants:
 * - A step starts once all that it needs have ended, and is skipped unless they are all up to date.
 * - Asset locks are only ever tried, by the scheduling thread, so runs cannot deadlock.
 * - The warehouse is held only while a step that runs no asset code is going on. */
#pragma once

#include "plan/plan.h"
#include "run/consent.h"
#include "run/step.h"

typedef struct {
    int64_t id;       /* 0 for an unattended run that came to do nothing */
    GPtrArray *steps; /* of Step: one for each item of the plan, in its order */
    Problems *problems;
} Run;

/* `command` is what the history shows. The result points into the graph, and must go before it. */
Run *run_plan(Project *project, const Facts *facts, const Plan *plan, const Target *target,
              const RunOptions *options, Consent *consent, const char *command);
void run_free(Run *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* What a confirmation goes on with: the assets that were skipped, other than for a failure. */
GStrv run_remaining(const Run *result, const Graph *graph);
