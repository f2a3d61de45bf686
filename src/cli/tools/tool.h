/* The commands that `croft mcp` offers to agents. A tool's arguments are its command's own, so all that is
 * written here is what an agent is told, and what it may not do. */
#pragma once

#include "cli/command.h"

typedef enum {
    TOOL_READS,
    TOOL_WRITES_ASIDE, /* it writes files, and no live table */
    TOOL_TRIES,        /* the same, and it makes requests */
    TOOL_WRITES,
} ToolEffect;

typedef struct {
    const Command *command;
    const char *title, *description;
    ToolEffect effect;
    const char *argument_help; /* for the command's one argument */
    const char *narrowing;     /* how to get what a result had no room for */
    Strings withheld;          /* options that are a person's to give */
    Strings unlisted;          /* options that are taken, but change nothing in an envelope */
} Tool;

extern const char AGENT_INSTRUCTIONS[];

/* The last has no command. */
extern const Tool TOOLS[];

/* NULL if no tool has that name. */
const Tool *tool_find(const char *name);
