/* One call into croft's core. A front end makes an operation, passes it and a request to one of the api_
 * functions, and finishes it:
 *
 *     g_autoptr(Operation) op = operation_new(&address, cancel, observer);
 *     const StatusResult *result = api_status(op, &(StatusRequest){0}, &error);
 *     ExitStatus exit = operation_finish(op, &error);
 *
 * It then renders the typed result, or passes the envelope on (api/envelope.h). Results live as long as their
 * operation. Each operation opens the project for itself, so any number may run in one process, each on one
 * thread. None prints, exits or changes the working directory. */
#pragma once

#include "run/consent.h"

typedef struct {
    /* What every operation leaves. */
    json_t *data; /* an object: the result, as the envelope has it */
    Problems *problems;
    json_t *next;         /* [{command, reason}] */
    json_t *confirmation; /* {token, expiresAt, command, impact}; NULL for none */
    ExitStatus exit;      /* when no problem is an error, as for `status --check` */

    bool wants_data; /* true at first. A front end that only renders may clear it, which saves time */

    /* The rest is for api/. */
    char *folder, *environment;
    const Cancel *cancel;
    Consent consent;
    json_t *request;  /* what a token would carry out; NULL unless the operation may ask */
    Project *project; /* NULL until it is open */
    bool borrowed;    /* the project outlives the operation */
    GTimeZone *zone;  /* held, because GLib reads a zone from disk anew whenever nobody holds it */
    GArray *owned;
    int64_t started_us;
} Operation;

/* Relative paths start from the address's folder. The token and the observer may be NULL, and must otherwise
 * outlive the operation. */
Operation *operation_new(const ProjectAddress *address, const Cancel *cancel, Observer *observer);
void operation_free(Operation *op);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Operation, operation_free)

/* operation_free for a process that is about to end: see project_abandon. */
void operation_abandon(Operation *op);

/* Takes the error of the api_ function, if it failed, and issues a token if a question is open. */
ExitStatus operation_finish(Operation *op, GError **error);
ExitStatus operation_exit(const Operation *op);

/* Those of the nearest project, also if it was never opened. Without one they are NULL and "UTC". */
char *operation_root(const Operation *op);
char *operation_timezone(const Operation *op);

/* The text with `--env NAME` in each command of croft's that it starts with or quotes, so that following
 * advice never leaves the environment. */
char *operation_advice(const Operation *op, const char *text);

/* The rest is for api/. The first call opens the project. */
Project *operation_project(Operation *op, ProjectUse use, GError **error);

/* Returns `value`, which is freed with the operation, before the project and before whatever it came to own
 * earlier. NULL stays NULL. */
void *operation_own(Operation *op, void *value, GDestroyNotify release);
#define OPERATION_OWN(op, value, release) operation_own(op, value, (GDestroyNotify)(release))
#define OPERATION_RESULT(op, Type) ((Type *)operation_own(op, g_new0(Type, 1), g_free))

/* Sets a field of `data`, and takes `value`. */
void operation_set(Operation *op, const char *name, json_t *value);

/* Suggests a command, which must not be a destructive one: ("see its rows", "croft describe %s", name). */
void operation_next(Operation *op, const char *reason, const char *format, ...) G_GNUC_PRINTF(3, 4);
