/* While schedules are on, starts `croft run --due` as cron would, but several times a minute, for retries. */
#pragma once

#include "api/operation.h"

#include <stdbool.h>

typedef struct DueRuns DueRuns;

/* `project` must outlive it. What the runs print goes to standard error. */
DueRuns *due_runs_new(const ProjectAddress *project);
void due_runs_free(DueRuns *runs);

/* Call one of these several times a second. */
void due_runs_tick(DueRuns *runs);

/* Starts no more, and interrupts those that have not ended a few seconds after its first call. Returns
 * whether all have ended. */
bool due_runs_wind_down(DueRuns *runs);
