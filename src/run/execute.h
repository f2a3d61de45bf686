/* Executes a step, from its start to its end, on its own thread and under its asset's lock. */
#pragma once

#include "plan/plan.h"
#include "run/step.h"

/* Judges the asset again, since another run may have built it meanwhile, and does what is left to do. The
 * step ends with a status, a reason and all of its problems. */
void step_execute(Step *step, const Plan *plan, const PlanItem *item);
