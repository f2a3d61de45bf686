/* A query's rows in each of the forms that are text. */
#pragma once

#include "cli/query/held_output.h"
#include "run/query/result.h"

typedef enum {
    ROWS_TABLE,
    ROWS_CSV,
    ROWS_NDJSON,
    ROWS_JSON, /* one array */
} RowFormat;

typedef struct {
    RowFormat format;
    int64_t limit; /* 0 for all rows */
    bool raw;      /* CSV text that looks like a formula stays as it is */
    bool terminal; /* CSV has its control characters spelt out */
} RowStyle;

typedef struct {
    int64_t written;
    bool more; /* the query has rows past the limit */
    bool cut;  /* a table was too wide for the window */
} RowTally;

/* Runs the query into the held output. Its own `limit` is not used. */
bool rows_format(const Query *query, const Columns *columns, const RowStyle *style, HeldOutput *held,
                 RowTally *tally, GError **error);
