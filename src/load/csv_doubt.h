/* What may not be what it is being loaded as. These judgements only ever lead to a warning. */
#pragma once

#include "load/csv_split.h"

/* A character that stands equally often in each of the first lines, of which there are at least two: the
 * delimiter of a table that is being read as one column. 0 when there is none. */
char csv_find_hidden_delimiter(const char *at, const char *end);

/* What a last row looks like, if not like data: "a total" or "a note". `first_always_filled` tells of the
 * rows above it. */
const char *csv_doubt_last_row(const CsvSplitter *record, int header_width, bool first_always_filled);
