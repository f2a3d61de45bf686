/* What a transform's step is likely to spend, and the questions that it asks before it does. */
#pragma once

#include "run/transform/inputs.h"

/* Keeps the step's figures for each row, for later estimates. */
void transform_note_usage(const InputSnapshot *snapshot, int64_t input_rows);

/* Asks before a rebuild, before more than `confirmAbove` paid rows, and before a budget whose count was lost.
 */
bool transform_seek_consent(const InputSnapshot *snapshot, int64_t input_rows, GError **error);

/* StepKind.estimate. */
json_t *transform_estimate(Step *step, GError **error);
