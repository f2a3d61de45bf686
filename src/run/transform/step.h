/* A transform's step. It copies its inputs, and lets go of the warehouse; the code then runs in a worker
 * (runtime/transform/transform.ts), which asks for rows and reports chunks of output. A whole-table transform
 * commits once the code has ended, and an incremental one as the chunks come. */
#pragma once

#include "run/step.h"

bool transform_step_run(Step *step, GError **error);
