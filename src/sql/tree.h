/* DuckDB's parse trees, as json_serialize_sql gives them. */
#pragma once

#include "duck/statement.h"

/* Parses the texts with one statement. Each row of the result is for tree_read, in the order of the texts. */
Rows *trees_request(Db *db, Strings texts, GError **error);

/* Reads the next row: {statements: […]} or, for a text that is refused, {error_type, error_message,
 * position}. Fails only with LIMIT_EXCEEDED. */
json_t *tree_read(Rows *rows, GError **error);

/* Both steps for one text. */
json_t *tree_parse(Db *db, const char *text, GError **error);

/* Where a node or a refusal stands in the text; -1 when DuckDB does not say. */
int tree_offset(const json_t *node);

bool tree_is(const json_t *node, const char *field, const char *value);

/* FOR_EACH_JSON for the array in a node's field. */
#define FOR_EACH_CHILD(item, node, field) FOR_EACH_JSON (item, json_object_get(node, field))

/* How many elements that array has. */
size_t tree_count(const json_t *node, const char *field);

/* A field that holds a node; NULL if it holds none. */
const json_t *tree_child(const json_t *node, const char *field);

/* A field that holds a name; NULL if it is empty. */
const char *tree_name(const json_t *node, const char *field);

/* Whether SQL takes two names for one. NULL is no name. */
bool names_are_same(const char *a, const char *b);

/* Whether an entry of a star's EXCLUDE, REPLACE or RENAME, or of USING, names this column of this table. */
bool tree_names_column(const json_t *entry, const char *table, const char *column);

/* Calls `visit` for each object under `node`, and for those under that one if it returns true. */
void tree_walk(const json_t *node, bool (*visit)(const json_t *node, void *data), void *data);

/* The expression that is the nth argument of a call, or NULL. */
json_t *tree_argument(const json_t *call, size_t n);

/* The value of a text literal; NULL for any other expression. */
const char *tree_literal(const json_t *expression);

/* Takes out of the tree all that tells how its text was laid out, and hashes the rest. */
char *tree_fingerprint(json_t *tree);

/* In `amount.abs()`, what stands as the schema is the first argument. Returns the parts of its name, or NULL.
 */
json_t *tree_receiver(const json_t *call);
