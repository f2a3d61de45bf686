/* Committing a write so that it can be seen and taken back: with its record, a change log that stays within
 * its bounds and, where the log will not do, the version before it in the trash. */
#pragma once

#include "store/writes.h"

typedef struct {
    RunId run;
    int64_t keep_us;
    const char *trash; /* NULL for a table that can be computed again */
} Recording;

/* Call it straight after transaction_begin. */
void record_begin(Transaction *tx, const Recording *recording);

/* In place of transaction_commit. Brings the table's history up to date too, if it keeps one. */
bool record_commit(Transaction *tx, const Recording *recording, GError **error);
