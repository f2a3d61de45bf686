/* `schedule`: turn a project's schedules on or off, pause them, or show them. */
#pragma once

#include "api/operation.h"

/* Whether they are on, and not paused, in the project at `root`. It reads one small file. */
bool api_schedules_are_on(const char *root);
