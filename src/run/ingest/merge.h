/* What becomes of a stored value when the row that is merged over it has no such field. */
#pragma once

#include "run/ingest/commit.h"

/* The relation's source, in which a column that no arriving row has holds the stored row's value if the
 * ingest merges by key. For a write that cannot leave this to TableWrite.absent. It reads the table in the
 * shape that it has now. */
char *merge_source(const Ingest *ingest, Transaction *tx, const Relation *relation);

/* Warns with COLUMN_STOPPED_ARRIVING. Call it before the write. */
bool merge_warn_of_absent(const Ingest *ingest, Transaction *tx, const Relation *relation, GError **error);
