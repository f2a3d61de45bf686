/* The local copy of a table in an engine. It is an ordinary table under the asset's name, with stamps and a
 * change log of its own, so its readers need know nothing of where it came from. */
#pragma once

#include "run/engine/record.h"

/* Brings it up to the outcome, which is recorded. Only the changes travel, while the engine still has the
 * version that the copy was made from. */
bool engine_copy_down(Step *step, Engine *engine, const EngineOutcome *outcome, GError **error);

/* Fails if the step reads a table of an engine, and that has no copy to read: with what kept it from being
 * made. */
bool step_require_copies(const Step *step, GError **error);
