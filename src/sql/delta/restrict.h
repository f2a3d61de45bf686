/* How little of each input the rows in a scope need. */
#pragma once

#include "sql/delta/model.h"

/* The CTEs that stand in for the inputs, for a WITH clause; empty if none can be cut down. The scope is in
 * DELTA_SCOPE, with a column for each of `terms`. The rest is as in delta_source. */
char *restrict_inputs(Model *model, const Operator *root, const GPtrArray *terms, GHashTable *obstacles,
                      int64_t few_rows, GString *preparation);
