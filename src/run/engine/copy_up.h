/* Copies in an engine of the local tables that its assets read. Each has the table's own name and stamps.
 *
 * What a copy holds is recorded as a state of its own, which has no table (copy_state_name). That commits
 * after the copy has changed, and names the copy's version. A copy at any other version is sent again in
 * full. */
#pragma once

#include "engine/engine.h"
#include "run/step.h"

/* Brings the engine level with all that the step's asset reads. Where a preview has other rows than the table
 * of that name, it adds to `moved`, as for EngineScope.tables. */
bool copy_inputs_up(Step *step, Engine *engine, const json_t *listed, GHashTable *moved, GError **error);

/* Fails with LIMIT_EXCEEDED if so many rows of the table are too many to copy, either way. */
bool require_copyable(const EngineConfig *config, const char *table, int64_t rows, GError **error);
