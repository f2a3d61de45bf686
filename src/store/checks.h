/* Running a table's checks, inside the transaction that wrote it. */
#pragma once

#include "sql/check.h"
#include "store/transaction.h"

typedef struct {
    const GPtrArray *checks; /* may be NULL */
    GPtrArray *inconclusive; /* as in TableWrite */
    bool key_unproven;       /* the key is checked too */
    bool replaces;           /* the write stands for the whole table */
    bool more_to_come;       /* min_rows and the warnings are left out */

    /* A condition for the rows that this write stamped, when all others are known to pass; else NULL. */
    const char *fresh;

    /* Without `fresh`: a condition for the rows to judge, when the others are left for later; else NULL. */
    const char *only;
} CheckOptions;

/* Fails with one CHECK_FAILED for all blocking checks that do not hold, and leaves the others in
 * tx->advisory. Its details are {failures: [{rule, count, samples: [text]}]}. */
bool checks_enforce(Transaction *tx, const CheckOptions *options, GError **error);

/* Adds to tx->warnings for each advisory check that does not hold, or cannot be applied. Call it after the
 * commit: a value that fails, such as in a cast, would abort the transaction.
 *
 * `earlier` is what it returned for an earlier commit, or NULL. If that was the last one, a check which held
 * then is applied to the written rows alone. Returns NULL if no check held. */
json_t *checks_warn(Transaction *tx, const json_t *earlier);

/* What follows FROM in a query for all rows of a table that break a check, which is not CHECK_MIN_ROWS. Call
 * check_bind first. */
char *check_offenders(const Check *check, const char *table);
