/* Whether 1.613 is more than a thousand, and 01/02/2024 in February. For each file, the first of these
 * decides: the asset's options; the column's values in that file; what all other loads of the column have
 * shown; and last a guess, which is said. */
#pragma once

#include "load/draft.h"

/* Sets the style of each tap, and then the draft's profile, values and doubts. `parts` are the loader's. */
void style_settle(Draft *draft, const GPtrArray *parts, const CsvOptions *options);
