/* What `restore` prints, for `confirm` to print too. */
#pragma once

#include "api/trash.h"
#include "cli/invocation.h"

void restore_draw(const Invocation *call, const RestoreResult *result);
