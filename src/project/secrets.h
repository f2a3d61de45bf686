/* Secrets: .env, and the process environment, which wins. */
#pragma once

#include "base/problem.h"

typedef struct Secrets Secrets;

/* A missing .env is an empty one. */
Secrets *secrets_load(const char *root, GError **error);
void secrets_free(Secrets *secrets);

/* The value, or NULL when it is not set or empty. */
const char *secrets_get(const Secrets *secrets, const char *name);

/* From now on these names' values are redacted. Called while assets load, before any step's thread starts. */
void secrets_declare(Secrets *secrets, Strings names);

/* A copy of the text with each declared value hidden, in its plain, URL-encoded and JSON-escaped forms. */
char *secrets_redact(const Secrets *secrets, const char *text);

/* The same for every string in a JSON value. Returns a new value. */
json_t *secrets_redact_json(const Secrets *secrets, const json_t *json);
