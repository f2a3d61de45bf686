/* SQL for what is remembered of an input row: a list with a digest of each column, in the order of
 * Position.recorded. */
#pragma once

#include "duck/columns.h"

/* For paid code. It is the same in every DuckDB and time zone, and for a number in a wider type. A column
 * that was not recorded counts as NULL, since the input did not have it. */
#define DIGEST_STABLE "md5"

/* Several times quicker. Where it differs for the same value, a row is only computed again. */
#define DIGEST_QUICK "hash"

/* Some columns of a relation. */
typedef struct {
    const char *digest;
    Strings recorded;
    const Columns *columns; /* that it has */
    const char *relation;   /* its name; NULL for the copy of NewRows, whose columns these are */
} Digests;

/* A row's list. */
char *digests_list(const Digests *digests);

/* A condition: the row agrees in the `compared` columns with one of `seen`, a relation with the column
 * `digests`. */
char *digests_match(const Digests *digests, Strings compared, const char *seen);
