/* What a transform reads under `croft preview`. */
#pragma once

#include "run/step.h"

/* The most input rows that the code may get; negative outside a preview. Paid code gets no more than it could
 * without asking. */
int64_t transform_row_limit(const Step *step);

/* The input as a relation, with the stamps that a real run would find in it. A preview builds an input from
 * nothing, so every row there is stamped as new; those that the live table has too get its stamps back. */
char *transform_stamped_input(const Step *step, Session *session, const TableState *input, GError **error);
