/* Reconciling: a fetch of everything, which finds the rows that a cursor cannot see. Those were deleted, or
 * were added or changed with a cursor that had been passed. */
#pragma once

#include "run/ingest/order.h"

/* Whether this step is to reconcile: because the run asks for it, or `reconcile` has passed. */
bool reconcile_is_due(const Ingest *ingest);

/* step_write, which also warns with DRIFT_FOUND. `since` is where a fetch by the cursor would have started.
 */
bool reconcile_write(Ingest *ingest, Transaction *tx, TableWrite write, const CursorOrder *order,
                     const CursorValue *since, GError **error);
