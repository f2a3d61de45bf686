/* Past runs and steps, as the ledger has them. */
#pragma once

#include "base/problem.h"

/* A copy of a ledger's run or step, with `startedAt` and `finishedAt` in place of microseconds. */
json_t *history_to_json(const json_t *entry, const char *timezone);
json_t *history_list_to_json(const json_t *entries, const char *timezone);

/* The problem that ended a step; NULL when there is none. */
Problem *history_step_error(const json_t *step);
