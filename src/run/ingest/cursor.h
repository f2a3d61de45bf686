/* Moving an ingest's cursor. Values are compared by what they are: times as instants, numbers by size (also
 * when they come as text), and other text byte by byte. The cursor never moves back. */
#pragma once

#include "run/ingest/commit.h"

/* Moves the memory's cursor to the largest value among the relation's rows, which were fetched from `since`.
 * Returns the ORDER BY terms that put first the row with the higher cursor, then the later one. */
char *cursor_advance(Ingest *ingest, Transaction *tx, const Relation *relation, const CursorValue *since,
                     GError **error);
