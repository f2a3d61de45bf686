/* Maps the fields of files to the columns of a table. A field that has fed a column keeps it. Any other goes
 * by its cleaned name, whatever the case; if another field of its source has that column, it gets `name_2`.
 */
#pragma once

#include "load/column_plan.h"

/* Adds each field to a plan, which is new if none takes it. `reserved` names croft's own columns. */
void mapping_add_files(GPtrArray *plans, const GPtrArray *files, Strings reserved, Problems *warnings);
