/* Where a query compares whole rows, and with them a _loaded_at that only a star or NATURAL brought in. */
#pragma once

#include "sql/gate.h"

/* Sets `stamp_comparison` and `stamp_offset` for the first such place in the tree. */
void stamps_find_compared(json_t *tree, Select *select);
