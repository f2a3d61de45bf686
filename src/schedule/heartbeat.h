/* What each `run --due` leaves for the next, and for `status`: when it came, and until when nothing is due.
 */
#pragma once

#include "project/project.h"
#include "schedule/switch.h"

/* When the last one came; 0 if none has. */
int64_t heartbeat_last_us(Project *project);

/* Notes that one has come. Returns whether an earlier one found that there is nothing to do by now, given
 * this basis: a text that changes with anything that could make an asset due or overdue. */
bool heartbeat_beat(Project *project, const char *basis, int64_t now_us);
void heartbeat_rest_until(Project *project, const char *basis, int64_t now_us, int64_t until_us);

/* Adds SCHEDULE_NOT_TICKING if schedules are on, and nothing runs them. */
void heartbeat_warn(Project *project, const ScheduleSwitch *setting, int64_t now_us, Problems *warnings);
