/* Makes an envelope fit an agent's context. It works on the text, so that what is kept stays exactly as it
 * was written: a parser would round large numbers. */
#pragma once

#include "base/collections.h"

enum {
    RESULT_BYTES = 32000
};

/* `envelope` is compact JSON. If it is longer than RESULT_BYTES, its longest texts lose their ends, and then
 * its longest lists do; a log loses its start. The field `omitted` then lists what is missing, with `hint`.
 */
char *envelope_shorten(const char *envelope, const char *hint);
