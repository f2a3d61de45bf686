/* Computing a SQL asset from what has changed in its inputs, where that is sure to give the whole SELECT's
 * result and, unless the project says otherwise, likely to be quicker. */
#pragma once

#include "project/sql_asset.h"
#include "run/step.h"

typedef struct {
    char *source, *scope; /* for a TableWrite; NULL when the change reaches no row */
    bool scope_by_key;
} PartialSelect;

void partial_select_free(PartialSelect *partial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PartialSelect, partial_select_free)

/* NULL if the asset is to be computed whole: the step's log then says why. Only an interrupt is an error.
 * Call it outside a transaction. */
PartialSelect *partial_select_new(Step *step, Session *session, const BoundSelect *select, GError **error);

/* How the asset's table is brought up to date, as {possible, reason}. Reads no table. */
json_t *sql_describe_updates(Project *project, const Asset *asset, States *states, GError **error);
