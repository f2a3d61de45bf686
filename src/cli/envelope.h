/* The one JSON object that a command prints with --json. docs/commands.md gives its shape. */
#pragma once

#include "cli/invocation.h"

/* One line, with its secrets hidden and no raw control character. */
bool envelope_print(Invocation *call, ExitStatus status, const char *timezone, GError **error);
