/* The step of an SQL asset on an engine: stage the SELECT there, check it, and merge it. */
#pragma once

#include "run/step.h"

bool engine_step_run(Step *step, GError **error);
