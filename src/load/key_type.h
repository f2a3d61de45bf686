/* Chooses the type of a CSV key that is written with a fraction: the ids 1.0 and 2.0, or the sections 1.1
 * and 1.10, which differ as text and not as numbers. */
#pragma once

#include "load/column_plan.h"

/* Has the last word on the type of such a key. A new column of whole numbers is BIGINT, and one in which two
 * keys could become one stays text. With numbers stored, that can only be a warning. It reads the files
 * again, but only if the column is a key of fractions. */
bool key_type_resolve(ColumnPlan *plan, Strings key, bool has_stored_values, Problems *warnings,
                      GError **error);
