/* JSON that stays text, so that its numbers keep every digit. */
#pragma once

#include "project/secrets.h"

/* Appends what DuckDB takes for JSON as strict JSON on one line. Spaces and trailing commas go, NaN and the
 * infinities become strings, and the control characters that JSON allows raw are escaped. With `secrets`, a
 * string or number that holds one of them has it hidden. */
void json_text_tidy(GString *out, const char *json, size_t length, const Secrets *secrets);
