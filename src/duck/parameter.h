/* What DuckDB infers about a parameter from its place in a statement. */
#pragma once

#include "duck/db.h"

/* Whether the one parameter of `sql` would be cast to an integer or a DECIMAL. False when it does not bind.
 */
bool db_parameter_is_rounded(Db *db, const char *sql);
