/* Holding a table in an engine to its asset's key and checks. */
#pragma once

#include "engine/engine.h"
#include "run/step.h"

/* `scope` leads from the asset's name to the table. Fails with one CHECK_FAILED for all blocking checks that
 * do not hold; those that only warn go to `warnings`. */
bool engine_enforce_checks(Step *step, Engine *engine, const EngineScope *scope, const Columns *columns,
                           int64_t rows, Problems *warnings, GError **error);

/* Whether the key of a table that is there is unique and never NULL. */
bool engine_key_holds(Engine *engine, const EngineTable *table, bool *holds, GError **error);
