/* The one JSON object that stands for a finished operation, as `--json` prints it. */
#pragma once

#include "api/operation.h"

/* One line, with its secrets hidden and no raw control character. `*data_end` gets the offset of the brace
 * that closes `data`, where a field that is too large to hold can go. */
GString *envelope_text(const Operation *op, const char *command, size_t *data_end);
