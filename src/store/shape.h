/* Giving a table the columns that a write needs. Each of these keeps tx->state true of the table. */
#pragma once

#include "store/transaction.h"

/* Whether both have the same names and types, in any order: rows can then keep their stamps. */
bool shapes_match(const Columns *a, const Columns *b);

/* Makes the table anew, and empty. */
bool shape_create(Transaction *tx, const Columns *columns, GError **error);

/* Changes the columns, and keeps the rows with their stamps. `conversions` is as in TableWrite. */
bool shape_evolve(Transaction *tx, const Columns *columns, GHashTable *conversions, GError **error);
