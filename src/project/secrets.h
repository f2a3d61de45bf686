/* Secrets: .env, and the process environment, which wins. */
#pragma once

#include "base/problem.h"
#include "duck/columns.h"
#include "project/redaction.h"
#include "project/secrets_file.h"

typedef struct Secrets Secrets;

/* With .env.ENVIRONMENT on top of .env, unless `environment` is NULL. A missing file is an empty one. */
Secrets *secrets_load(const char *root, const char *environment, GError **error);

/* These {name: value} and no others, whatever the environment has. */
Secrets *secrets_invent(json_t *values);
void secrets_free(Secrets *secrets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Secrets, secrets_free)

/* The value, or NULL when it is not set or empty. */
const char *secrets_get(const Secrets *secrets, const char *name);
bool secrets_in_environment(const Secrets *secrets, const char *name);
bool secrets_in_file(const Secrets *secrets, const char *name);

/* The file on top, in which secrets are saved, and the one that gives a name its value (NULL for none). */
const char *secrets_top_file(const Secrets *secrets);
const char *secrets_file_of(const Secrets *secrets, const char *name);

/* Whether the name has the value that .env itself gives it, or has none there and here. */
bool secrets_same_as_main(const Secrets *secrets, const char *name);

/* The names that .env gives a value, in its order. */
GStrv secrets_file_names(const Secrets *secrets);

/* Fails with SECRET_MISSING unless the name has a value, and says what .env holds in its place. */
bool secrets_require(const Secrets *secrets, const char *name, GError **error);

/* From now on these names' values are redacted. Called while assets load, before any step's thread starts. */
void secrets_declare(Secrets *secrets, Strings names);

/* Says that this is the name of an asset or a column. Where it stands as a word, a secret that is part of it
 * is not hidden: with DB_NAME=shop, `shop_orders` keeps its name. Any thread may call. */
void secrets_spare_name(Secrets *secrets, const char *name);
void secrets_spare_columns(Secrets *secrets, const Columns *columns);

/* A copy of the text with each declared value hidden, in its plain, URL-encoded and JSON-escaped forms. A
 * value of under four bytes is hidden only where it stands as a word, since it is part of so many others. */
char *secrets_redact(const Secrets *secrets, const char *text);

/* The same for a value in a row, in which no name is spared. */
char *secrets_redact_value(const Secrets *secrets, const char *text);

/* secrets_redact for the strings in one of croft's own JSON shapes. Field names stay, and so do the fields
 * that programs go by, such as `status`. Returns a new value. */
json_t *secrets_redact_json(const Secrets *secrets, const json_t *json);

/* The strings that are hidden wherever they stand, longest first. */
GStrv secrets_hidden_forms(const Secrets *secrets);

/* For the worker: {name: its secret_forms}, for the names that are set. */
json_t *secrets_to_json(const Secrets *secrets, Strings names);
