/* What `run` prints, for the commands that go on to run. */
#pragma once

#include "api/run.h"
#include "cli/invocation.h"

void run_draw(const Invocation *call, const RunResult *result);
