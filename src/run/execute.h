/* Executes a step, from its start to its end, on its own thread and under its asset's lock. */
#pragma once

#include "plan/plan.h"
#include "run/step.h"

/* Judges the asset again, since another run may have built it meanwhile, and does what is left to do. The
 * step ends with a status, a reason and all of its problems. */
void step_execute(Step *step, const Plan *plan, const PlanItem *item);

/* StepKind.estimate for an item whose verdict is to run; NULL if there is none to be had. Nothing is changed.
 */
json_t *step_estimate(RunContext *run, const PlanItem *item, const Verdict *verdict, States *states,
                      Problems *warnings);
