/* Tokens of Trino's SQL. They are DuckDB's, but that comments do not nest, and text is only ever 'quoted'. */
#pragma once

#include "sql/token.h"

/* The first token that is no comment. */
Token trino_token(const char *text);

/* The text with its semicolons blanked and a line break added, fit to stand between parentheses. */
char *trino_statement(const char *text);

/* Reads a.b.c from `*token` on, and leaves it at the token after. Names are in lower case, as Trino has them.
 */
GStrv trino_read_name(Token *token);

/* The parts as one name, quoted only where they must be. */
char *trino_spell_name(Strings parts);
