/* The time zones that a project can have. The list is croft's own, so that judging a name needs neither
 * DuckDB nor the system's zone files, which a small container lacks. */
#pragma once

#include "base/collections.h"

GStrv zone_names(void);

/* The zone's name in its proper case; NULL when there is no such zone. */
char *zone_find(const char *name);
