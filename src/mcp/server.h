/* A Model Context Protocol server on standard input and output. It knows the protocol, and is given its
 * tools.
 *
 * One thread reads the messages, and answers all but the calls of tools. Those run on other threads, so that
 * a long one can be cancelled and keeps no other waiting. */
#pragma once

#include "base/cancel.h"

typedef struct ToolCall ToolCall;

typedef struct {
    const char *instructions;
    json_t *tools; /* as `tools/list` gives them */

    /* Carries out a call of one of them, and returns its result as the text of a JSON object. `arguments` is
     * an object or NULL. */
    char *(*call)(void *data, ToolCall *call, const char *tool, json_t *arguments, bool *failed);
    void *data;
} Toolset;

/* Returns once the client has gone or `stop` is requested, and every call has ended. */
bool mcp_serve(const Toolset *toolset, const Cancel *stop, GError **error);

const Cancel *tool_call_cancel(const ToolCall *call);

/* Says what the call is doing now. A client that wants progress hears of it soon. Any thread may call. */
void tool_call_report(ToolCall *call, const char *doing);
