/* The side table `shadow` of a keyed file ingest. It has the table's columns, and DROPPED_SQL.
 *
 * Invariants:
 * - For each key of each loaded file there is one row: in the table if the file is the last by path that
 *   holds the key, and otherwise here. So when that file loses the key, the next one's row is at hand, even
 *   if that file has vanished.
 * - A row here with DROPPED_SQL set holds only a key and a _file. It marks a row of the table that no file
 *   holds any more, and that `write: "merge"` has kept. Any file that brings the key outranks it. */
#pragma once

#include "load/loader.h"

#define SHADOW_PART "shadow"
#define DROPPED_SQL "\"#dropped\""

char *shadow_name(Transaction *tx);

/* Makes the side table, or gives it the relation's columns. */
bool shadow_shape(Transaction *tx, const Relation *relation, GError **error);
