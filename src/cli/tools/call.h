/* One call of a tool: its command runs as with --json, on behalf of an agent. */
#pragma once

#include "mcp/server.h"

/* Toolset.call. `environment` is the name of the server's, or NULL. */
char *tool_carry_out(void *environment, ToolCall *request, const char *name, json_t *arguments, bool *failed);
