/* Finds CSV rows that may not be data, and tables that were read as one column. These judgements only ever
 * lead to a warning. */
#pragma once

#include "load/read/csv_split.h"
#include "load/read/source_file.h"

/* A character that stands equally often in each of the first lines, of which there are at least two: the
 * delimiter of a table that is being read as one column. 0 when there is none. */
char csv_find_hidden_delimiter(const char *at, const char *end);

/* Whether each of the lines of the record, which begins at `start`, would be a row of so many columns but for
 * its quotes. */
bool csv_spans_rows(const char *start, const CsvSplitter *record, int columns);

/* What a last row looks like, if not like data: "a total", "a note" and so on. The file has the rows above
 * it. */
const char *csv_suspect_last_row(const CsvSplitter *record, int header_width, const SourceFile *file);
