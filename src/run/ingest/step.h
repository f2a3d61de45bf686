/* An ingest's step. All of a fetch is staged first, with no session open, and then committed in one write. */
#pragma once

#include "run/step.h"

bool ingest_step_run(Step *step, GError **error);
