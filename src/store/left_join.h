/* Arrays on the right of a LEFT JOIN. DuckDB 2.0 reads unset memory for one of a fixed size, such as an
 * embedding, when some rows find a match and others do not. Lists are safe, so arrays cross the join as
 * those. */
#pragma once

#include "duck/columns.h"

/* The type in which a column crosses: FLOAT[] for FLOAT[3], and for most columns their own. */
char *left_join_type(const Column *column);
