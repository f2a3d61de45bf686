/* A time that a person types, as for --from and --at. */
#pragma once

#include "base/collections.h"

/* In microseconds from 1970. A typed time is as long as its last part: a day, a minute, a second. */
typedef struct {
    int64_t first_us, last_us;
} TimeRange;

/* Reads 2026-03-01, 2026-03-01T09:30, 2026-03-01 09:30:15.5+01:00 or, for that long ago, -90d. Without an
 * offset or a zone's abbreviation, it is a time in `timezone`. False for anything else. */
bool time_argument_parse(const char *text, const char *timezone, TimeRange *range);
