/* The step of a publish: it brings a copy of its input level, and records that. */
#pragma once

#include "run/step.h"

bool publish_step_run(Step *step, GError **error);
bool publish_copy_is_lost(const Project *project, const Asset *asset, const TableState *state);
