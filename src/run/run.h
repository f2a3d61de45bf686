/* Carries out a plan. Steps that do not depend on each other run at once, each on a thread of its own.
 *
 * Invariants:
 * - A step starts once all that it needs have ended, and is skipped unless they are all up to date.
 * - Asset locks are only ever tried, by the scheduling thread, so runs cannot deadlock.
 * - The warehouse is held only while a step that runs no asset code is going on. */
#pragma once

#include "api/snapshot.h"
#include "plan/plan.h"
#include "run/consent.h"

typedef struct {
    int64_t id;
    GPtrArray *steps; /* of Step: one for each item of the plan, in its order */
    Problems *problems;
} RunResult;

/* `command` is what the history shows. The result points into the snapshot, and must go before it. */
RunResult *run_plan(Project *project, const ProjectSnapshot *snapshot, const Plan *plan,
                    const RunFlags *flags, Consent *consent, const char *command);
void run_result_free(RunResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunResult, run_result_free)

/* Whether the step left its table up to date. */
bool step_succeeded(const Step *step);

/* What a confirmation goes on with: the assets that were skipped, other than for a failure. */
GStrv run_remaining(const RunResult *result, const Graph *graph);
