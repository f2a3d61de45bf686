/* An SQL asset's step: its SELECT is the source of one write that replaces the table. */
#pragma once

#include "run/step.h"

bool sql_step_run(Step *step, GError **error);
