/* `version`: croft's own, and that of the stored format. */
#pragma once

#include "api/operation.h"

const char *api_version(Operation *op);
