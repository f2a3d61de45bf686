/* What may not be what it is being loaded as. These judgements only ever lead to a warning. */
#pragma once

#include "load/read/csv_split.h"
#include "load/value/profile.h"

/* A character that stands equally often in each of the first lines, of which there are at least two: the
 * delimiter of a table that is being read as one column. 0 when there is none. */
char csv_find_hidden_delimiter(const char *at, const char *end);

/* Whether each of the lines of the record, which begins at `start`, would be a whole row but for its quotes.
 */
bool csv_spans_rows(const char *start, const CsvSplitter *record);

/* What a last row looks like, if not like data: "a total" or "a note". `first` has the first column's values
 * in the rows above it. */
const char *csv_doubt_last_row(const CsvSplitter *record, int header_width, const Profile *first,
                               int64_t rows_above);
