/* The comments on a table's columns, which other programs show. */
#pragma once

#include "store/transaction.h"

/* Makes them `wanted`, which is {column: text} for columns that the table has. */
bool comments_write(Transaction *tx, json_t *wanted, GError **error);
