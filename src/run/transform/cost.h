/* The cost guard, and the figures that its estimates come from. */
#pragma once

#include "run/step.h"

/* Asks a person, once, before a rebuild or before paid code processes more than `confirmAbove` rows. */
bool transform_seek_consent(Step *step, int64_t input_rows, GError **error);

/* Remembers what the step's requests came to, for `input_rows` rows. */
void transform_note_usage(const Step *step, int64_t input_rows);
