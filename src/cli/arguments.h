/* Parses a command's arguments by its description. */
#pragma once

#include "cli/command.h"

typedef struct {
    GStrv arguments;
    GHashTable *options; /* name: GStrv of its values, of which a flag has none */
    bool help;           /* --help was among them, and nothing else was checked */
} Parsed;

/* `words` starts with the command's name. Fails with USAGE_ERROR. */
bool arguments_parse(const Command *command, Strings words, Parsed *parsed, GError **error);

void parsed_clear(Parsed *parsed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parsed, parsed_clear)

bool is_help_flag(const char *word);
