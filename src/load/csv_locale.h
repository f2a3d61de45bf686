/* Chooses the locale of each CSV column: whether 1.613 is more than a thousand, and 01/02/2024 in February.
 * For each file, the first of these decides: the asset's options; the column's values in that file; what all
 * other loads of the column have shown; and last a guess, which is said. */
#pragma once

#include "load/column_plan.h"

/* Sets the locale of each mapped field, and then the plan's profile, values and format_warnings. `files` are
 * the loader's. */
void csv_locale_resolve(ColumnPlan *plan, const GPtrArray *files, const CsvOptions *options);
