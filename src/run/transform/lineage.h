/* Which input row gave which output rows, so that each() can replace all that a changed row gave. It is the
 * side table "lineageSLOT", with a row for each pair:
 *
 *     "in:KEY"…, "out:KEY"…
 *
 * An output row is deleted when the last input row that gave it no longer does. The pairs follow the input to
 * a new key, and the input side is NULL where the row was gone by then. When the input loses a column of its
 * old key, or the output gets another key, the lineage starts anew and the table's rows are left alone. */
#pragma once

#include "load/loader.h"
#include "run/step.h"
#include "run/transform/new_rows.h"

/* step_write for a chunk of each(). `write` is the relation's. With `prune`, the outputs of input rows that
 * are gone are deleted too. */
bool lineage_write(Step *step, Transaction *tx, TableWrite write, const NewRows *rows, const Chunk *chunk,
                   bool prune, GError **error);
