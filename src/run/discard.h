/* Sending a table to the trash, and bringing one back. Both wait for the asset's lock. */
#pragma once

#include "run/consent.h"
#include "store/trash.h"

/* Sets `rows` to the number that went to the trash. The asset's file stays. */
bool asset_delete(Project *project, const char *name, Consent *consent, int64_t *rows, GError **error);

/* A table that is in the way goes to the trash first. */
bool asset_restore(Project *project, const TrashEntry *entry, Consent *consent, WriteCounts *counts,
                   GError **error);
