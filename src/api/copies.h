/* Tells a command that it reads the local copy of an engine's table, which has changed since it was copied.
 */
#pragma once

#include "store/state.h"

bool copies_any_outdated(States *states);
void copies_warn_of_outdated(Problems *problems, States *states, Strings tables);
