/* What a command is. Parsing, help, shell completion and the man page are all made from this description.
 *
 * Each command is `const Command command_NAME` in commands/NAME.c, and has a line in commands.def. */
#pragma once

#include "base/problem.h"

#define CROFT_PURPOSE "turn a folder of SQL and TypeScript into fresh, checked DuckDB tables"

/* What a word of the command line holds: how it is checked, and what the shell offers for it. */
typedef enum {
    WORD_TEXT,
    WORD_COUNT,  /* a whole number, 0 or more */
    WORD_AMOUNT, /* a number, 0 or more, that may have a fraction */
    WORD_CHOICE, /* one of `choices` */
    WORD_ASSET,  /* the kinds from here on are completed, and left to the command to check */
    WORD_FILE,
    WORD_FOLDER,
    WORD_TOPIC,
    WORD_COMMAND,
} WordKind;

typedef struct {
    const char *name; /* as usage shows it: "ASSET" */
    WordKind kind;
    Strings choices;
    bool optional;
    bool repeated; /* only the last argument can be */
} Argument;

typedef struct {
    const char *name;  /* without its dashes */
    const char *value; /* as usage shows it: "N"; NULL for a flag */
    const char *help;  /* a phrase that starts in lower case, with no full stop */
    WordKind kind;
    Strings choices;
    bool repeated; /* each of its values counts, and not only the last */
} Option;

/* Lists for a Command's initializer:
 *
 *     .arguments = ARGUMENTS({"ASSET", .kind = WORD_ASSET, .optional = true}),
 *     .options = OPTIONS({"runs", .help = "list past runs"},
 *                        {"format", "FORMAT", "how to draw it", WORD_CHOICE, .choices = WORDS("text",
 * "mermaid")}), */
#define ARGUMENTS(...) ((const Argument[]){__VA_ARGS__, {0}})
#define OPTIONS(...) ((const Option[]){__VA_ARGS__, {0}})

/* Declares `const Option *item` and sets it to each of a list, which may be NULL. */
#define FOR_EACH_OPTION(item, options)                           \
    for (const Option *item = (options); (item) && (item)->name; \
         (item)++) /* NOLINT(bugprone-macro-parentheses) */

typedef struct Invocation Invocation; /* cli/invocation.h */

typedef struct {
    const char *name;
    const char *summary;       /* a phrase that starts in lower case, with no full stop */
    const char *about;         /* a few sentences for `croft help NAME`, which wraps them; may be NULL */
    const Argument *arguments; /* NULL for none */
    const Option *options;     /* NULL for none; every command also takes COMMON_OPTIONS */
    const char *surplus_hint;  /* for an argument too many, which is then not repeated; may be NULL */
    Strings examples;          /* whole command lines; NULL for none */

    /* The command line has been checked against the lists above. An error that it fails with joins the
     * invocation's problems; what it has put in `data` and `out` by then is printed all the same. */
    bool (*run)(Invocation *call, GError **error);
} Command;

#define COMMAND(name, group) extern const Command command_##name;
#include "cli/commands.def"
#undef COMMAND

/* The named option of a command, or NULL. */
const Option *command_option(const Command *command, const char *name);

/* "croft logs [ASSET] [OPTIONS]". */
char *command_usage(const Command *command);

/* "--limit N", "--format text|mermaid". */
char *option_usage(const Option *option);

/* Every command, in the order of `croft help`; the last entry has no command. */
typedef struct {
    const Command *command;
    const char *group;
} CommandEntry;
extern const CommandEntry COMMANDS[];

/* The options that every command takes. */
extern const Option COMMON_OPTIONS[];

/* For a name that a user typed: USAGE_ERROR with a did-you-mean. */
const Command *command_require(const char *name, GError **error);
GStrv command_names(void);

/* Its own options and the common ones, with their dashes. */
GStrv command_option_names(const Command *command);

/* The argument that takes the word at `index`, or NULL. */
const Argument *command_argument(const Command *command, int index);
