/* What a step on an engine commits to the warehouse: its state, and the local copy if a reader needs one.
 *
 *     engine_record_intent     before the cluster's commit: from here on the asset counts as stale
 *     engine_record            after it: the version rises if the rows have changed, so readers are stale
 *     engine_copy_down         the copy catches up; until it has, no local reader starts
 *
 * A stop between any two leaves the next run the rest to do. */
#pragma once

#include "engine/engine.h"
#include "project/placement.h"
#include "run/step.h"

/* A table as a step has left it in the engine. */
typedef struct {
    EngineTable table;
    Placement placement;
    json_t *inputs; /* as for step_commit */
} EngineOutcome;

bool engine_record_intent(Step *step, GError **error);

/* Without `keeps_copy`, a local table of that name is dropped. */
bool engine_record(Step *step, const EngineOutcome *outcome, bool keeps_copy, GError **error);

/* Commits a transaction of step_begin with the outcome as its state. */
bool engine_commit(Step *step, Transaction *tx, const EngineOutcome *outcome, GError **error);

/* The columns with their types as this DuckDB spells them. */
Columns *columns_as_described(Db *db, const Columns *columns, GError **error);
