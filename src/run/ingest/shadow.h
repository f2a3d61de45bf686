/* The side table `shadow` of a keyed file ingest. It has the table's columns, and DROPPED_SQL.
 *
 * Invariants:
 * - For each key of each loaded file there is one row: in the table if the file is the last by path that
 *   holds the key, and otherwise here. So when that file loses the key, the next one's row is at hand, even
 *   if that file has vanished.
 * - `write: "merge"` keeps rows that no file holds any more, and any file that brings their key outranks
 * them. Rows here that have only a key and a _file tell which those are. With DROPPED_SQL true, one marks
 * such a row. With DROPPED_SQL NULL, those of a file *list* the rows that it still holds in the table, and so
 * all its others are dropped. A list always has an entry with no key. */
#pragma once

#include "load/loader.h"

#define SHADOW_PART "shadow"
#define DROPPED_COLUMN "#dropped"
#define DROPPED_SQL "\"" DROPPED_COLUMN "\""

char *shadow_name(Transaction *tx);

/* Makes the side table, or gives it the relation's columns. */
bool shadow_shape(Transaction *tx, const Relation *relation, GError **error);

/* Puts the rows of the relation `wanted` in place of `old`, a relation of rows that are here. It writes only
 * the difference, and so the change log gets no more. `in_file` tells the rows apart. */
bool shadow_replace(Transaction *tx, const Relation *relation, Strings in_file, const char *old,
                    const char *wanted, GError **error);
