/* A responder: a child of the server that answers one request after another on a socket. All that opens the
 * project happens in one, so that whatever hangs, crashes or runs out of memory can be killed alone.
 *
 * A message in either direction is a Frame and then its body. A responder's first has no body, and says that
 * it is ready. It ends when the socket closes. */
#pragma once

#include "api/operation.h"
#include "serve/calls.h"
#include "serve/http.h"

typedef struct {
    uint64_t length;
    uint32_t status; /* of an answer: an HttpStatus */
    uint32_t call;   /* of a request for a call: its place in CALLS */
} Frame;

typedef enum {
    RESPONDER_QUERY,
    RESPONDER_CALL,
} ResponderKind;

/* The command whose envelope answers a call, or with NULL a query. */
const char *responder_command(const Call *call);

/* The life of the process, which has just been forked. */
G_GNUC_NORETURN void responder_main(ResponderKind kind, const ProjectAddress *project, int fd);
