/* DuckDB's complaints about names and types, made to lead to the fix. */
#pragma once

#include "duck/columns.h"

/* Improves a problem that came from binding `text`: gives every kind of missing column the code
 * UNKNOWN_COLUMN, an offset and a did-you-mean, and puts DuckDB's advice in the hint. Returns false. */
bool explain_binding(Problem *problem, const char *text);

/* Fails with UNKNOWN_COLUMN unless each name is among the columns. `subject` is what names them: "the key".
 */
bool columns_require(const Columns *columns, Strings names, const char *subject, GError **error);
