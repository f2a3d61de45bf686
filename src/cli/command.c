#include "cli/command.h"

const CommandEntry COMMANDS[] = {
#define COMMAND(name, group) {&command_##name, group},
#include "cli/commands.def"
#undef COMMAND
    {0},
};

const Option COMMON_OPTIONS[] = {
    {"json", .help = "print one JSON object, also on failure"},
    {"env", "NAME", .help = "work in this environment of croft.json; CROFT_ENV does the same"},
    {"help", .help = "show how to use the command"},
    {0},
};

/* What users of other tools reach for, which no spelling rule would find. */
static const struct {
    const char *typed, *meant;
} SYNONYMS[] = {
    {"build", "run"},     {"sync", "run"},      {"check", "validate"}, {"compile", "validate"},
    {"lint", "validate"}, {"ls", "status"},     {"list", "status"},    {"show", "describe"},
    {"info", "describe"}, {"sql", "query"},     {"select", "query"},   {"rm", "delete"},
    {"drop", "delete"},   {"remove", "delete"}, {"mv", "rename"},      {"add", "new"},
    {"create", "new"},    {"diff", "preview"},  {"man", "docs"},       {"lineage", "graph"},
    {"debug", "doctor"},  {"trash", "restore"},
};

const Command *command_require(const char *name, GError **error)
{
    for (const CommandEntry *entry = COMMANDS; entry->command; entry++)
        if (g_str_equal(entry->command->name, name))
            return entry->command;

    fail(error, PROBLEM_USAGE_ERROR, "there is no command `%s`", name);
    problem_hint(*error, "%s`croft help` lists the commands.",
                 *name == '-' ? "Options follow the command. " : "");
    for (size_t i = 0; i < G_N_ELEMENTS(SYNONYMS); i++) {
        if (g_str_equal(SYNONYMS[i].typed, name)) {
            problem_hint(*error, "Did you mean `%s`? %s", SYNONYMS[i].meant, problem_fields(*error)->hint);
            return NULL;
        }
    }
    g_auto(GStrv) names =
        *name == '-' ? strings_copy(WORDS("--help", "--json", "--version")) : command_names();
    problem_suggest(*error, name, STRINGS(names));
    return NULL;
}

GStrv command_names(void)
{
    GStrv names = strings_copy(NULL);
    for (const CommandEntry *entry = COMMANDS; entry->command; entry++)
        strings_add(&names, entry->command->name);
    return names;
}

const Option *command_option(const Command *command, const char *name)
{
    FOR_EACH_OPTION (option, command->options)
        if (g_str_equal(option->name, name))
            return option;
    return NULL;
}

static void add_option_names(GStrv *names, const Option *options)
{
    FOR_EACH_OPTION (option, options) {
        g_autofree char *name = g_strconcat("--", option->name, NULL);
        strings_add(names, name);
    }
}

GStrv command_option_names(const Command *command)
{
    GStrv names = strings_copy(NULL);
    add_option_names(&names, command->options);
    add_option_names(&names, COMMON_OPTIONS);
    return names;
}

const Argument *command_argument(const Command *command, int index)
{
    for (const Argument *argument = command->arguments; argument && argument->name; argument++)
        if (index-- == 0 || argument->repeated)
            return argument;
    return NULL;
}

static char *placeholder(const char *name, Strings choices)
{
    return choices ? strings_join(choices, "|") : g_strdup(name);
}

char *command_usage(const Command *command)
{
    GString *usage = g_string_new("croft ");
    g_string_append(usage, command->name);
    for (const Argument *argument = command->arguments; argument && argument->name; argument++) {
        g_autofree char *word = placeholder(argument->name, argument->choices);
        g_string_append_printf(usage, argument->optional ? " [%s%s]" : " %s%s", word,
                               argument->repeated ? "..." : "");
    }
    if (command->options)
        g_string_append(usage, " [OPTIONS]");
    return g_string_free(usage, FALSE);
}

char *option_usage(const Option *option)
{
    g_autofree char *value = placeholder(option->value, option->choices);
    return g_strconcat("--", option->name, value ? " " : NULL, value, NULL);
}
