/* The side tables of a transform hold keys, in columns of the keys' own types. Such a column is named for its
 * side and the key's column, as "in:id" or "out:part", so that relations join with USING. */
#pragma once

#include "store/transaction.h"

#define INPUT_SIDE "in:"
#define OUTPUT_SIDE "out:"

/* The columns that a key names, spelt and typed as `columns` has them; NULL if one is missing. */
Columns *key_columns(const Columns *columns, Strings key);

/* The same names in any order, whatever their types. */
bool same_names(const Columns *a, const Columns *b);

void side_add(Columns *columns, const char *side, const Columns *key);

/* "in:a", "in:b" */
char *side_names(const char *side, const Columns *key);

/* "a" AS "in:a", "b" AS "in:b" */
char *side_select(const char *side, const Columns *key);

/* NULL, and no error, when there is no such side table. */
Columns *key_table_columns(Transaction *tx, const char *part, GError **error);

/* Returns the SQL name of the side table, which now has these columns. Its rows are converted where only
 * types have changed, and dropped if `empty` is set or the names have changed. */
char *key_table_prepare(Transaction *tx, const char *part, const Columns *columns, bool empty,
                        GError **error);
