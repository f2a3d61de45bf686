/* What `undo` prints, which `confirm` prints too. */
#pragma once

#include "api/undo.h"
#include "cli/invocation.h"

void undo_draw(const Invocation *call, const UndoResult *result);
