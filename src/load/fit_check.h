/* Checks whether a column's values fit a type. Each function sets `bad` to the first value that the type
 * would change, if there is one, and returns false only on an error. */
#pragma once

#include "duck/db.h"
#include "load/column_plan.h"

typedef struct {
    Db *db;
    const char *table; /* the full SQL name */
    GPtrArray *files;
    GTimeZone *zone; /* the project's, once a check has needed it */
} FitCheck;

/* Looks up the zone, if the arriving values need it to be of this type. */
bool fit_check_prepare(FitCheck *fit_check, const ColumnPlan *plan, const char *type, GError **error);

/* The arriving values. For FIT_PINNED, cells are left to fail when they are converted, which spares a pass.
 */
bool fit_check_arriving(FitCheck *fit_check, ColumnPlan *plan, const char *type, Fit fit, BadValue *bad,
                        GError **error);

/* The stored values. */
bool fit_check_stored(const FitCheck *fit_check, const ColumnPlan *plan, const char *type, BadValue *bad,
                      GError **error);
