/* A parse tree with each call of a macro replaced by the macro's body, as DuckDB does when it binds. It is
 * for analysis, and is never run. */
#pragma once

#include "sql/library.h"

/* The class of a node that stands around an argument whose value is not just that of its `child`: a type
 * converts it, or its names belong to the query `levels` further out. */
#define MACRO_ARGUMENT "MACRO_ARGUMENT"

/* A field of a node that may not be what DuckDB binds. It holds the reason, as a clause. */
#define MACRO_INEXACT "macro_inexact"

/* `text` has passed the gate with this prelude. */
json_t *tree_parse_inlined(Db *db, const Prelude *prelude, const char *text, GError **error);
