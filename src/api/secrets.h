/* `secrets`: the declared secrets as set or missing, and setting one. No value is put in a message. */
#pragma once

#include "api/operation.h"

#define SECRET_VALUE_HINT \
    "Run `croft secrets set NAME`, and type or pipe the value: a command line would leave it in the shell's history."

/* Returns [{name, status: "set" | "missing", source, declaredBy}]. */
const json_t *api_list_secrets(Operation *op, GError **error);

typedef struct {
    const char *name;
    char *(*read_value)(const char *name, const Cancel *cancel,
                        GError **error); /* once the name has passed */
} SetSecretRequest;

typedef struct {
    bool declared;
    bool overridden;  /* by the environment */
    const char *near; /* a declared name that may have been meant, or NULL */
    const char *file; /* in which it was saved */
} SetSecretResult;

const SetSecretResult *api_set_secret(Operation *op, const SetSecretRequest *request, GError **error);
