/* The one JSON object that a command prints with --json. docs/commands.md gives its shape. */
#pragma once

#include "cli/invocation.h"

/* One line, with its secrets hidden and no raw control character. */
bool envelope_print(Invocation *call, ExitStatus status, const char *timezone, GError **error);

/* For a DataStream: prints a piece of JSON text, which is valid UTF-8 and ends between two tokens. */
bool envelope_write(Invocation *call, const char *json, GError **error);
