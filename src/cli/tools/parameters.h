/* A command's arguments and options as a tool's named parameters: their schema, and the way back. */
#pragma once

#include "cli/tools/tool.h"

/* As `tools/list` has it. */
json_t *tool_to_json(const Tool *tool);

/* The words for invocation_run. Fails with USAGE_ERROR, also for an option that is withheld. */
GStrv tool_command_line(const Tool *tool, json_t *arguments, GError **error);
