#include "cli/invocation.h"
#include "cli/tools/call.h"
#include "cli/tools/parameters.h"

#include <unistd.h>

static bool serve_tools(Invocation *call, GError **error)
{
    if (isatty(STDIN_FILENO)) {
        g_autoptr(Page) page = page_new(STDERR_FILENO, NULL);
        page_wrap(
            page, STYLE_FAINT, 0,
            "Waiting for an MCP client. An agent starts this by itself: see `croft docs use-agent`. Ctrl-C stops it.");
        page_flush(page);
    }
    g_autoptr(json_t) tools = json_array();
    for (const Tool *tool = TOOLS; tool->command; tool++)
        json_array_append_new(tools, tool_to_json(tool));
    return mcp_serve(&(Toolset){AGENT_INSTRUCTIONS, tools, tool_carry_out, call->op->environment},
                     call->op->cancel, error);
}

const Command command_mcp = {
    .name = "mcp",
    .summary = "offer the project to a coding agent, by the Model Context Protocol",
    .about =
        "An agent's client starts it, as .mcp.json says, and talks to it on standard input and output. Its tools "
        "look, validate, test, preview and run. None can agree to what needs a person's yes.",
    .examples = WORDS("croft mcp", "croft mcp --env dev"),
    .run = serve_tools,
};
