/* What a person is told before an undo. */
#pragma once

#include "api/undo/reversal.h"

/* Returns {tables: [{asset, added, updated, deleted, removed, laterRuns}], following: [name], paidAgain:
 * [{asset, rows}]}, where the counts are of all that goes, and `rows` is null when it cannot be told
 * beforehand. */
json_t *undo_impact(const UndoPlan *plan, const Graph *graph, Session *session, GError **error);

/* The same as a message. */
char *undo_impact_text(const UndoPlan *plan, const json_t *impact);
