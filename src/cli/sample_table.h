/* Rows of values as a text table. */
#pragma once

#include "base/json.h"

/* Prints what sample_take (run/sample.h) gave to standard output, with names and types above the values. */
void sample_print(const json_t *sample);
