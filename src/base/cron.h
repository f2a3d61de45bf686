/* Five-field cron expressions, and the instants at which they fire. */
#pragma once

#include "base/problem.h"

/* Bit N of a set stands for the value N. Sunday is 0. */
typedef struct {
    uint64_t minutes, hours, days, months, weekdays;
    bool either_day; /* neither `days` nor `weekdays` was written as `*`, so a date needs only one of them */
} Cron;

/* Fails with SCHEDULE_INVALID, also for one that never fires. */
bool cron_parse(Cron *cron, const char *text, GError **error);

/* The first firing after that instant. A time fires when the zone's clocks first reach or pass it: so at the
 * end of a gap that skips it, and only once if it is repeated. */
int64_t cron_next_us(const Cron *cron, GTimeZone *zone, int64_t after_us);
