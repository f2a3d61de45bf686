/* JSON that stays text, so that its numbers keep every digit. */
#pragma once

#include "project/secrets.h"

/* Appends what DuckDB takes for JSON as strict JSON on one line. Spaces and trailing commas go, NaN and the
 * infinities become strings, and the control characters that JSON allows raw are escaped. An integer marked
 * as 42n is a number up to ±2^53, and a string beyond. With `secrets`, a string or number that holds one of
 * them has it hidden. */
void json_text_tidy(GString *out, const char *json, size_t length, const Secrets *secrets);
