/* A condition on a table's rows that was typed after an option, such as --where. */
#pragma once

#include "duck/db.h"

/* Fails unless `sql` gives a boolean over `relation`, which goes by the name `table`. */
bool condition_bind(Db *db, const char *sql, const char *relation, const char *table, const char *option,
                    GError **error);

/* Makes a problem of the condition name the option, and no place in a statement. Returns false. */
bool condition_blame(Problem *problem, const char *option);
