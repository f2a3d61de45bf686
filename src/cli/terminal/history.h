/* Tables of past runs and steps, as `logs` and `describe` show them. */
#pragma once

#include "cli/terminal/page.h"

/* Each takes an array as the ledger has it. */
void history_draw_steps(Page *page, const json_t *steps, int indent, const char *timezone);
void history_draw_runs(Page *page, const json_t *runs, const char *timezone);
