/* One call of croft: the command line that came in, and the report that goes out.
 *
 * A command fills in both `data` and `out`. When it returns, --json prints the envelope around `data`.
 * Otherwise `out` goes to standard output, and the problems, the confirmation and `next` to standard error.
 * Declared secrets are hidden in all of it. */
#pragma once

#include "cli/command.h"
#include "cli/terminal/page.h"
#include "project/project.h"

/* A field of `data` that is too large to hold. `write` is called while the envelope is printed, and gives the
 * field's value to invocation_put. By then the outcome is settled: it should do no more than read held
 * output. */
typedef struct {
    const char *name;
    bool (*write)(Invocation *call, void *source, GError **error);
    void *source;
    GDestroyNotify free_source; /* may be NULL */
} DataStream;

struct Invocation {
    const Command *command;
    GStrv words;         /* the command line after "croft", without --json; the command's name is first */
    GStrv arguments;     /* those that are not options; valid UTF-8, like every value */
    GHashTable *options; /* name: GStrv of its values */
    bool json;
    const Cancel *cancel;

    json_t *data; /* an object */
    Page *out;
    Problems *problems;
    ExitStatus exit; /* used when no problem is an error, as by `status --check` */

    /* {token, expiresAt, command, impact: {asset, action, rows, estimatedRequests?, estimatedTokens?}}.
     * Owned; NULL for none. */
    json_t *confirmation;
    json_t *grant; /* owned; what `croft confirm` redeemed, for the command that it goes on to run */

    DataStream stream; /* all zero for none */
    char *source;      /* owned; the text that a problem with a line and no file points into */

    /* The framework's own. */
    char *name; /* of the command that was typed, whatever it goes on to run */
    Project *project;
    GTimeZone *zone; /* held, because GLib reads a zone from disk anew whenever nobody holds it */
    json_t *next;
    int64_t started_us;
    bool reader_gone;
};

Invocation *invocation_new(void);
void invocation_free(Invocation *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Invocation, invocation_free)

/* Takes `words` (a command's name, then its arguments and options) as the command line in place of the one
 * before, and runs that command. `croft confirm` carries out a stored line with it. */
bool invocation_run(Invocation *call, Strings words, GError **error);

/* Options, by a name that the command lists. Of several values the last counts. */
bool invocation_flag(const Invocation *call, const char *name);
const char *invocation_text(const Invocation *call, const char *name); /* NULL when not given */
Strings invocation_texts(const Invocation *call, const char *name);    /* every value; never NULL */
int64_t invocation_count(const Invocation *call, const char *name, int64_t otherwise);

/* The project at or above the working directory. The first call opens it, and the invocation closes it. */
Project *invocation_project(Invocation *call, ProjectUse use, GError **error);

/* The same for the project in `folder`, in place of one that is open. */
Project *invocation_project_at(Invocation *call, const char *folder, ProjectUse use, GError **error);

/* Sets a field of `data`, and takes `value`. */
void invocation_set(Invocation *call, const char *name, json_t *value);

/* Suggests a command, which must not be a destructive one: ("see its rows", "croft describe %s", name). */
void invocation_next(Invocation *call, const char *reason, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Writes to standard output now, for results too large to hold; the caller has hidden the secrets in them. It
 * also fails when the reader has gone: return that error, and croft ends quietly. */
bool invocation_put(Invocation *call, const char *bytes, size_t length, GError **error);

/* Writes what `out` holds now, and empties it. With --json it only empties it. */
bool invocation_flush(Invocation *call, GError **error);
