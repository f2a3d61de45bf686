/* Trying a type on a column's values. Each function sets the misfit to the first value that the type would
 * change, if there is one, and returns false only on an error. */
#pragma once

#include "duck/db.h"
#include "load/draft.h"

typedef struct {
    Db *db;
    const char *table; /* the full SQL name */
    GPtrArray *parts;
    GTimeZone *zone; /* the project's, once a trial has needed it */
} Trial;

/* Learns the zone, if the arriving values need it to be of this type. */
bool trial_prepare(Trial *trial, const Draft *draft, const char *type, GError **error);

/* The arriving values. For FIT_PINNED, cells are left to fail when they are converted, which spares a pass.
 */
bool trial_arriving(Trial *trial, Draft *draft, const char *type, Fit fit, Misfit *misfit, GError **error);

/* The stored values. */
bool trial_stored(const Trial *trial, const Draft *draft, const char *type, Misfit *misfit, GError **error);
