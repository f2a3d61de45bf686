/* Trying the shortcut of sql/delta/totals.h for a step. */
#pragma once

#include "run/step.h"
#include "sql/delta/delta.h"

/* Gives `*source` a relation with the rows that are in the scope, or leaves it NULL if any total could be
 * wrong. `inputs` are the DeltaInput of `delta`, and DELTA_SCOPE is filled. */
bool totals_adjust(Step *step, Session *session, const Delta *delta, const GPtrArray *inputs,
                   const char *select, char **source, GError **error);
