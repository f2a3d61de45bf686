/* An ingest's `schedule`: cron, one of its nicknames, or words such as "weekdays at 9am". */
#pragma once

#include "base/cron.h"

typedef struct {
    char *text;   /* as written */
    char *fields; /* the same as five-field cron */
    Cron cron;
} Schedule;

/* Fails with SCHEDULE_INVALID. */
Schedule *schedule_parse(const char *text, GError **error);
void schedule_free(Schedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Schedule, schedule_free)
