/* What `delete` prints, for `confirm` to print too. */
#pragma once

#include "api/trash.h"
#include "cli/invocation.h"

void delete_draw(const Invocation *call, const DeleteResult *result);
