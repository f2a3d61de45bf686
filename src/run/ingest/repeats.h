/* Keys that one file or fetch gives more than once. The writer keeps one row of each; this module finds out
 * what was in the others. Call it only once the writer has met a repeated key, since it reads the rows twice.
 */
#pragma once

#include "run/ingest/commit.h"

/* A temp table of the rows whose key is repeated: the key and ROW_SQL, and with a cursor RANK_SQL and
 * RAW_SQL. */
#define REPEATS_TABLE "_repeats"

/* Fills REPEATS_TABLE from `source`, which has the relation's rows, and warns with DUPLICATE_KEY of those
 * that differ and have the same `rank`. That is SQL for a row's cursor, or NULL. */
bool repeats_examine(const Ingest *ingest, Transaction *tx, const Relation *relation, const char *source,
                     const char *rank, GError **error);
