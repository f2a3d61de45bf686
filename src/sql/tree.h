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

/* The expression that is the nth argument of a call, or NULL. */
json_t *tree_argument(const json_t *call, size_t n);

/* The value of a text literal; NULL for any other expression. */
const char *tree_literal(const json_t *expression);

/* Takes out of the tree all that tells how its text was laid out, and hashes the rest. */
char *tree_fingerprint(json_t *tree);
