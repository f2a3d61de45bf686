/* All that `croft describe` knows of one table, in the JSON shape that docs/commands.md gives. */
#pragma once

#include "cli/standing.h"

/* Waits for a write in progress. When the database cannot be read, what needs it is left out, and the reason
 * joins `problems` as a warning. */
json_t *description_new(Project *project, const AssetStatus *standing, Problems *problems);

/* The table's last writes, as ledger_steps gives them. */
json_t *description_writes(Project *project, const char *table);
