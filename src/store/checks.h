/* Holding a table to its rules, inside the transaction that wrote it. */
#pragma once

#include "sql/rule.h"
#include "store/transaction.h"

typedef struct {
    const GPtrArray *rules; /* may be NULL */
    GPtrArray *doubted;     /* as in TableWrite */
    bool key_in_doubt;      /* the key is checked too */
    bool more_to_come;      /* min_rows and the warnings are left out */

    /* A condition for the rows that this write stamped, when all others are known to pass; else NULL. */
    const char *fresh;

    /* Without `fresh`: a condition for the rows to judge, when the others are left for later; else NULL. */
    const char *only;
} Checks;

/* Fails with one CHECK_FAILED for all blocking rules that do not hold, and leaves the others in tx->advisory.
 * Its details are {failures: [{rule, count, samples: [text]}]}. */
bool checks_enforce(Transaction *tx, const Checks *checks, GError **error);

/* Adds to tx->warnings for each advisory rule that does not hold, or cannot be applied. Call it after the
 * commit: a value that fails, such as in a cast, would abort the transaction. */
void checks_warn(Transaction *tx);
