/* One call of croft: the command line that came in, its operation, and the text that goes out.
 *
 * A command parses, calls api/, and draws on `out`. When it returns, --json prints the operation's envelope.
 * Otherwise `out` goes to standard output, and the problems, the confirmation and `next` to standard error.
 * Declared secrets are hidden in all of it. */
#pragma once

#include "api/operation.h"
#include "cli/command.h"
#include "cli/terminal/progress.h"
#include "export/output_buffer.h"
#include "plan/selectors.h"

struct Invocation {
    const Command *command;
    char *name;          /* of the command that was typed */
    char *line;          /* what follows "croft", without --json */
    GStrv arguments;     /* those that are not options; valid UTF-8, like every value */
    GHashTable *options; /* name: GStrv of its values */
    bool json;
    bool quiet; /* `next` is left out */

    Operation *op;
    Progress *progress;   /* its observer */
    const char *timezone; /* the project's, once that is open */

    Page *out;
    OutputBuffer *rows; /* `data.rows`, when it is too large to hold; else NULL */
    char *source;       /* owned; the text that a problem with a line and no file points into */
};

Invocation *invocation_new(bool json, const char *environment, const Cancel *cancel);

/* For a tool of `croft mcp`: it is as with --json, and can agree to nothing. The observer's `opened` must
 * call invocation_opened. */
Invocation *invocation_new_for_agent(const char *environment, const Cancel *cancel, Observer *observer);
void invocation_opened(void *invocation, const Project *project);

void invocation_free(Invocation *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Invocation, invocation_free)

/* Parses `words` (a command's name, then its arguments and options), and runs that command. */
bool invocation_run(Invocation *call, Strings words, GError **error);

/* Options, by a name that the command lists. Of several values the last counts. */
bool invocation_flag(const Invocation *call, const char *name);
const char *invocation_text(const Invocation *call, const char *name); /* NULL when not given */
Strings invocation_texts(const Invocation *call, const char *name);    /* every value; never NULL */
int64_t invocation_count(const Invocation *call, const char *name, int64_t otherwise);

/* For a command whose arguments are selectors, and which lists this option. */
#define EXCLUDE_OPTION                                                                        \
    {                                                                                         \
        "exclude", "ASSET", "leave out these assets; may be given again", .kind = WORD_ASSET, \
                                                                          .repeated = true    \
    }
Selectors invocation_selectors(const Invocation *call);

/* page_line for a line that quotes a command: see operation_advice. */
void invocation_advise(const Invocation *call, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Writes what `out` holds now, and empties it. With --json it only empties it. */
bool invocation_flush(Invocation *call, GError **error);
