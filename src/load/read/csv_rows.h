/* The records of a CSV file or a sheet, and the rows below its header. For csv_reader.c, which reads what
 * stands above them. */
#pragma once

#include "load/read/csv_split.h"
#include "load/read/reader.h"

typedef struct {
    CsvSplitter text;
    const char *start; /* of the current record */
    int header_count;  /* 0 without a header */
    int header_width;
    int64_t rows_left; /* above the footer; negative when there is none */
    Problem *last_row_warning;
    int64_t lone_rows; /* the last so many have one value each, as the lines of a footer do */
    bool quote_reported;
} CsvRows;

/* Makes the reader's `format` a CsvRows that stands before the first record, and sets its `next`. */
bool csv_rows_open(Reader *reader, GError **error);

/* Widens the window until there is enough in it to judge by. */
bool csv_fill_head(Input *input, CsvSplitter *text, GError **error);

/* Moves to the next record that is not empty. */
bool csv_next_record(Reader *reader, Input *input, CsvSplitter *text, GError **error);
char *csv_record_excerpt(const CsvRows *rows);

/* If the current record looks like several rows of so many columns. */
void csv_warn_of_quote(Reader *reader, int columns);

/* A `next` for a first row that looks like part of the header. */
bool csv_next_suspect_row(Reader *reader, GError **error);

/* Sets `rows_left`. */
bool csv_find_footer(Reader *reader, GError **error);
