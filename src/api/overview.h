/* The project as a whole, for a front end that shows all of it at once. */
#pragma once

#include "api/operation.h"

/* The data of `status`, with `project`: the name of its folder. Each asset also has its edges, `description`,
 * and the `explanation` that `status` prints. */
bool api_overview(Operation *op, GError **error);

/* Sets `tables` to {table: [{name, type}]}, for those that are built. */
bool api_tables(Operation *op, GError **error);
