/* Making a table what it was, with its cursor, files or positions. That is a write like any other: the rows
 * that come back get new stamps, and the others keep theirs. */
#pragma once

#include "store/trash.h"

/* To the version that trash_open gave for the entry. */
bool revert_to_trashed(Transaction *tx, const TrashEntry *entry, const TableVersion *version, GError **error);

/* To before the last of `count` records, at the cost of what has changed since. The log must reach it. */
bool revert_by_log(Transaction *tx, WriteRecord *const *records, guint count, GError **error);

/* To no table at all. Its version and stamp stay, so that readers notice whatever takes its place. */
bool revert_to_nothing(Transaction *tx, GError **error);
