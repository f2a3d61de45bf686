/* How a run keeps its assets' Attempts up to date. Only the scheduling thread calls. */
#pragma once

#include "plan/plan.h"
#include "run/step.h"

/* Whether a person has run the step's asset as it is now. */
bool step_is_approved(const Step *step);

/* Call it before an unattended step starts, with the asset's lock. False if it must not: without an error,
 * another run has tried the asset since the plan was made. */
bool step_claim_attempt(const Step *step, const PlanItem *item, GError **error);

/* Call it once a step that was carried out, or found up to date, has ended. `notes` are all the attempts as
 * the run found them. */
void step_note_attempt(const Step *step, const PlanItem *item, const json_t *notes, int64_t started_us);
