/* The limits of one request, and the answer to one that is refused before it has been read to its end. */
#pragma once

#include "api/operation.h"
#include "serve/http.h"

enum {
    REQUEST_BODY_BYTES = 8 << 20,
    REQUEST_HEADERS_BYTES = 32 << 10,
    REQUEST_S = 10, /* from its first byte to its last */
};

/* A whole HTTP response, after which the connection closes. */
GString *refusal_response(const ProjectAddress *project, HttpStatus status);
