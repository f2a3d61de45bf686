/* Past runs and steps, from the ledger, as `logs` and `describe` show them. */
#pragma once

#include "cli/terminal/page.h"

/* A copy of a ledger's run or step, with `startedAt` and `finishedAt` in place of microseconds. */
json_t *history_to_json(const json_t *entry, const char *timezone);

/* The problem that ended a step; NULL when there is none. */
Problem *history_step_error(const json_t *step);

/* Tables of what ledger_steps and ledger_runs give. */
void history_draw_steps(Page *page, const json_t *steps, int indent, const char *timezone);
void history_draw_runs(Page *page, const json_t *runs, const char *timezone);
