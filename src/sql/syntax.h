/* Why DuckDB gave no parse tree for a text, in words that lead to the fix. */
#pragma once

#include "duck/db.h"

/* `refusal` is what tree_read gave for `text`. Raises SQL_SYNTAX, QUOTE_IDENTIFIER, PIVOT_NEEDS_VALUES or,
 * for a statement of another kind, `not_select`. Returns false. */
bool syntax_fail(Db *db, const char *text, const json_t *refusal, ProblemCode not_select, GError **error);
