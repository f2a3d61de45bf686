/* A problem is the one shape of every error, warning and note: a GError that also carries a hint and a place.
 *
 * A function that can fail takes a `GError **error`, never NULL, and returns false or NULL. The site that
 * knows the cause calls fail(); callers add what only they know, with the decorators below. Nothing logs. */
#pragma once

#include "base/collections.h"
#include "base/json.h"

typedef enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_INVALID = 2,
    EXIT_CHECKS = 3,
    EXIT_BUSY = 4,
    EXIT_PERSON = 5,
    EXIT_INTERRUPTED = 130,
} ExitStatus;

typedef enum {
#define CODE(name, exit, hint) PROBLEM_##name,
#include "base/codes.def"
#undef CODE
    PROBLEM_CODE_COUNT
} ProblemCode;

typedef enum {
    SEVERITY_ERROR,
    SEVERITY_WARNING,
    SEVERITY_INFO,
} Severity;

typedef GError Problem;
typedef GPtrArray Problems;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Problems, g_ptr_array_unref)

/* What a problem carries beside GError's code and message. */
typedef struct {
    Severity severity;
    ExitStatus exit; /* the code's own, unless a caller knows better */
    char *user_code; /* shown in place of the code: what asset code passed to fail() */
    char *hint;      /* never NULL */
    char *asset;
    char *file; /* relative to the project */
    int line;   /* from 1; 0 when unknown */
    int column; /* from 1, in characters; 0 when unknown */
    int offset; /* of a DuckDB error, in bytes from the start of its statement; otherwise -1 */
    char *effect;
    json_t *details;
} ProblemFields;

/* Raises an error and returns false. The message is one line, starts in lower case and has no full stop. */
bool fail(GError **error, ProblemCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Raises DISK_FULL or IO_ERROR from errno, as "cannot <verb> <path>: <reason>". */
bool fail_errno(GError **error, const char *verb, const char *path);

/* Turns the GError of a GLib call, in place, into a problem with the same message. Returns false. */
bool fail_as(GError **error, ProblemCode code);

/* Decorators. Each returns false, so that the last one can be the `return` of a failing function. */
bool problem_hint(Problem *problem, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool problem_effect(Problem *problem, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool problem_reword(Problem *problem, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool problem_at(Problem *problem, const char *file, int line, int column);
bool problem_detail(Problem *problem, const char *name, json_t *value); /* takes `value` */
bool problem_recode(Problem *problem, ProblemCode code);                /* with its exit and hint */

/* Opens the hint with "Did you mean `x`?" when one of `candidates` is near `word`. */
bool problem_suggest(Problem *problem, const char *word, Strings candidates);

/* Fills in the asset, and the file unless the problem has one. */
void problem_attribute(Problem *problem, const char *asset, const char *file);

ProblemFields *problem_fields(const Problem *problem);
bool problem_is(const Problem *problem, ProblemCode code); /* false for NULL */
const char *problem_code(const Problem *problem);
const char *problem_code_name(ProblemCode code);
bool problem_code_is_known(const char *name);

/* The public JSON shape, and back. Reading keeps an unknown code as the user's own. */
json_t *problem_to_json(const Problem *problem);
Problem *problem_from_json(const json_t *json);

Problems *problems_new(void);

/* Adds a problem to the list and returns it, to be decorated. */
Problem *problems_add(Problems *problems, Severity severity, ProblemCode code, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Moves `*error` to the list, and returns it. */
Problem *problems_take(Problems *problems, GError **error);
Problem *problems_take_as_warning(Problems *problems, GError **error);
void problems_copy(Problems *problems, const Problems *from);

/* The first problem of severity error, or NULL. */
Problem *problems_first_error(const Problems *problems);

/* Of the errors' exits, the first of 130, 1, 2, 5, 4, 3; 0 when there is no error. */
ExitStatus problems_exit(const Problems *problems);
