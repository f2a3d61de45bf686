/* The end of a preview on engines. Its steps leave their tables there, for their readers and for this. */
#pragma once

#include "run/step.h"
#include "store/compare.h"

/* How a step's table differs from the live one, whose state may be NULL. The comparison's SELECTs read files
 * in the project's scratch folder. */
bool engine_preview_compare(const Step *step, const TableState *live, int sample_rows, Comparison *comparison,
                            GError **error);

/* Drops what the step has made in its engine. */
void engine_preview_discard(const Step *step);
