/* Whether a key names one row each. */
#pragma once

#include "duck/columns.h"

/* Sets `unique` if no key among the `rows` rows of `table` is repeated or has a NULL in it. */
bool keys_are_unique(Db *db, const char *table, int64_t rows, const Columns *columns, Strings key,
                     bool *unique, GError **error);
