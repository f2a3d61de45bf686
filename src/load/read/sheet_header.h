/* A sheet's header, where merged cells spread it over several rows. */
#pragma once

#include "load/read/csv_split.h"
#include "load/read/source_file.h"

/* Given the records above what looks like the header, returns those above its last row. `text` is the window
 * at the top of the sheet. */
int64_t sheet_skip_to_names(CsvSplitter text, int64_t skip);

/* Adds a field for each position. A cell that is merged from above gives its name too, and a name that is
 * repeated starts with that of the merged cell above it: "Sales Q1", "Costs Q1". */
bool sheet_add_fields(SourceFile *file, const CsvSplitter *header, int64_t row, GError **error);
