/* The HTTP statuses that the server gives, and envelopes for what it answers without a query process. */
#pragma once

#include "api/operation.h"
#include "base/problem.h"

typedef enum {
    STATUS_OK = 200,
    STATUS_NO_CONTENT = 204,
    STATUS_BAD_REQUEST = 400,
    STATUS_UNAUTHORIZED = 401,
    STATUS_FORBIDDEN = 403,
    STATUS_NOT_FOUND = 404,
    STATUS_WRONG_METHOD = 405,
    STATUS_STALLED = 408,
    STATUS_TOO_LARGE = 413,
    STATUS_TOO_MANY_ROWS = 422,
    STATUS_FAILED = 500,
    STATUS_UNAVAILABLE = 503,
    STATUS_TIMEOUT = 504,
} HttpStatus;

#define JSON_TYPE "application/json; charset=utf-8"
#define RETRY_AFTER_S "1"

const char *http_reason(HttpStatus status);

/* Takes the error, if there is one. */
GString *http_envelope(const ProjectAddress *project, const char *command, GError **error);
