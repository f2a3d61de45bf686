/* CSV keys that differ as text, and not as numbers: the sections 1.1 and 1.10. */
#pragma once

#include "load/draft.h"

/* Finds a cell whose fraction ends in a zero, where another cell of the column has fewer decimals. It reads
 * the files again, but only if the column is a key of fractions. */
bool key_find_padded(const Draft *draft, Strings key, Misfit *found, GError **error);
