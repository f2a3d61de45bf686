/* Where the table is in a CSV file, judged from its first records. A wrong judgement here loses nothing in
 * silence: skipped lines are named, and a row that does not fit the header fails the load. */
#pragma once

#include "load/read/csv_split.h"
#include "load/read/options.h"

typedef struct {
    char delimiter;
    int64_t skip; /* non-empty records above the header */
    bool sure;    /* that they are titles, by more than their shape */
} CsvLayout;

/* `text` is the window at the top of the file; its delimiter counts only if it is not 0. `usual` is the
 * delimiter of a file that has one column. */
CsvLayout csv_find_layout(CsvSplitter text, const CsvOptions *options, char usual);

typedef struct {
    bool header_like_data;      /* it has values of the kinds that the rows below have */
    bool header_like_title;     /* it names one column of many */
    bool first_row_like_header; /* it has only text or years, above other numbers or dates */
} CsvHeaderSuspicions;

/* `text` is the window at the header. */
CsvHeaderSuspicions csv_suspect_header(CsvSplitter text, const CsvOptions *options);

/* Moves past Excel's first line, `sep=;`, if it is there. It names the delimiter, unless the text has one. */
void csv_take_sep_line(CsvSplitter *text);
