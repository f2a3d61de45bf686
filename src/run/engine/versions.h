/* Telling that an asset on an engine is up to date. A run asks each engine once for all of its assets, so one
 * with nothing to do sends two statements however many there are. */
#pragma once

#include "engine/engine.h"
#include "run/step.h"

/* Whether its table and the cluster's tables that it reads are at the versions of its last step. `versions`
 * is from engine_versions. */
bool versions_are_recorded(const Asset *asset, const TableState *state, const json_t *versions);

/* The same by the run's shared answer. False also if the schema has something to clear away. */
bool versions_are_unchanged(Step *step, Engine *engine, bool *unchanged, GError **error);
