/* NAME_history: every version that a keyed table's rows have had. It is a table like any other, with a state
 * and a change log, so whatever reads tables can read it. No asset makes it: it commits with its table. */
#pragma once

#include "store/transaction.h"

#define HISTORY_SUFFIX "_history"
#define HISTORY_KIND "history" /* in its state */
#define VALID_FROM "_valid_from"
#define VALID_TO "_valid_to"

char *history_name(const char *table);

/* Those that the history of a table with these has at first. */
Columns *history_columns(const Columns *columns);

bool state_is_history(const TableState *state);

/* Ends the versions that `table` no longer has, and adds those that it has gained. `history` has joined its
 * transaction. A table that is not built has no rows. */
bool history_follow(Transaction *history, const Transaction *table, GError **error);
