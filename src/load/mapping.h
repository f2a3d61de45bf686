/* Which field feeds which column. A field that has fed a column keeps it. Any other goes by its cleaned name,
 * whatever the case; if another field of its source has that column, it gets `name_2`. */
#pragma once

#include "load/draft.h"

/* Adds taps to the drafts, and drafts for the fields that have none. `reserved` names croft's own columns. */
void mapping_add_parts(GPtrArray *drafts, const GPtrArray *parts, Strings reserved, Problems *warnings);
