/* `new`: starts an asset from a template. */
#pragma once

#include "api/operation.h"

extern const char *const NEW_TEMPLATES[];

typedef struct {
    const char *template; /* one of NEW_TEMPLATES; for "test" call api_new_test */
    const char *name;
    const char *pagination;       /* of an API; may be NULL */
    const char *database, *table; /* of a database; each may be NULL */
    const char *batch;            /* "openai" or "anthropic", for a transform; may be NULL */
} NewRequest;

typedef struct {
    const char *file;
    const char *reads;     /* an asset, a data file or a database's table; may be NULL */
    const char *cursor;    /* a database's column that is suggested as one; may be NULL */
    bool data_is_missing;  /* that file is not there yet */
    bool has_placeholders; /* for an API's address and fields */
} NewResult;

const NewResult *api_new(Operation *op, const NewRequest *request, GError **error);
