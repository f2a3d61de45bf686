/* Hints and next steps are written for someone at a terminal. This says them for an agent with only the
 * tools. */
#pragma once

#include "api/operation.h"

/* For a finished operation. It also puts the errors first, since a list is cut at its end. */
void advice_adapt(Operation *op);
