/* The first reading of a part. */
#pragma once

#include "load/read/part.h"

/* Fills in the part's layout, fields, profiles, marks and rows. A `row_limit` of 0 is none. The result does
 * not depend on how many threads it may use. */
bool part_learn(Part *part, int64_t row_limit, int threads, Problems *notes, GError **error);
