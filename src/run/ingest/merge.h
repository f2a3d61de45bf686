/* What becomes of a stored value when the row that is merged over it has no such field. */
#pragma once

#include "run/ingest/commit.h"

/* The relation's source, with the values that a merge keeps filled in. It reads the table in the shape that
 * it has now.
 *
 * By default those are the stored values of a column that no arriving row has, which a write may leave to
 * TableWrite.absent instead. With `missing: "keep"` a row takes each field that it lacks from the last row of
 * its key that ranks below it and has the field, or else from the stored row. `rank` is SQL for a row's
 * cursor, or NULL; since the cursor may be filled in too, the source then has it as RANK_SQL. */
char *merge_source(const Ingest *ingest, Transaction *tx, const Relation *relation, const char *rank,
                   GError **error);

/* Warns with COLUMN_STOPPED_ARRIVING. Call it before the write. */
bool merge_warn_of_absent(const Ingest *ingest, Transaction *tx, const Relation *relation, GError **error);
