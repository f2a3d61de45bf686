/* The routes that a responder answers with one call into api/. Their parameters are an object of texts, from
 * the query string, and `acting`: whether the request came with the acting token. */
#pragma once

#include "api/operation.h"

typedef struct {
    const char *path;
    const char *command; /* as its envelope names it */
    bool (*carry_out)(Operation *op, const json_t *params, GError **error);
    const char *needs; /* a parameter that must be given, or NULL */
    bool reads_rows;   /* and so may take long */
    bool acts;         /* it takes POST, and the acting token */
} Call;

/* Ends with one whose path is NULL. */
extern const Call CALLS[];

/* `params` is JSON text. */
bool call_carry_out(const Call *call, Operation *op, const char *params, GError **error);
