/* A shortcut for a GROUP BY of counts, exact sums, minima and maxima, whose groups may lie all over a large
 * input. The SELECT is run on the rows that went and on those that came, and the stored totals are adjusted
 * by the two results, so the input is not read.
 *
 * That cannot settle a group that has lost its minimum or maximum, or that may have no value or no row left.
 * Then the caller computes the scope as for any other SELECT. */
#pragma once

#include "sql/delta/model.h"

typedef struct {
    const json_t *node;     /* the SELECT in the parse tree, */
    Subtree model;          /* its model, */
    const char *select;     /* and a relation with its rows */
    const Columns *columns; /* of the result */
    const char *stored;     /* what follows FROM for the stored rows that the change can reach */
} TotalsQuery;

/* A SELECT of those rows as they are after the change to `input`, with DELTA_SETTLED behind their columns.
 * NULL if the query has another shape. No other input may have changed. */
char *totals_sql(const TotalsQuery *query, const DeltaInput *input);
