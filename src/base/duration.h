/* Lengths of time and rates, as people write them in options. */
#pragma once

#include "base/collections.h"

/* "500ms", "90s", "10m", "1.5h", "30 days", "1h 30m": numbers, each with a unit from milliseconds to weeks.
 * False for anything else, and for more than a century. */
bool duration_parse(const char *text, int64_t *ms);

/* The same length in the largest unit that divides it: "10m", "90s". */
char *duration_spell(int64_t ms);

typedef struct {
    int64_t count; /* 0 for no limit */
    int64_t period_ms;
} Rate;

/* "20/s", "500/min", "1000/hour": a whole number from 1, a slash and a unit. */
bool rate_parse(const char *text, Rate *rate);
