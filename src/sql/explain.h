/* DuckDB's complaints about names and types, made to lead to the fix. */
#pragma once

#include "duck/columns.h"

/* Improves a problem that came from binding `text`: gives every kind of missing column the code
 * UNKNOWN_COLUMN, an offset and a did-you-mean, and puts DuckDB's advice in the hint. Returns false. */
bool explain_binding(Problem *problem, const char *text);

/* DuckDB stops at the first column that it misses. Given that problem, explained, this finds the other
 * missing columns, each name once, by mending the text and binding it again. */
Problems *explain_other_columns(Db *db, const char *text, const Problem *problem);

/* Where the hint for a missing column has nothing better, lists those of the one table that is read. */
void explain_with_input(Problem *problem, const char *table, const Columns *columns);

/* Makes it QUOTE_IDENTIFIER, for a keyword that stands where a name would. Returns false. */
bool explain_keyword(Problem *problem, const char *word);

/* Fails with UNKNOWN_COLUMN unless each name is a column's. `subject` is what names them: "the key". */
bool columns_require(const Columns *columns, Strings names, const char *subject, GError **error);
