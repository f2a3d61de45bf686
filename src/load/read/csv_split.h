/* Splitting CSV text into records, in place. */
#pragma once

#include "load/read/sheet.h"

typedef enum {
    SPLIT_RECORD,
    SPLIT_END,
    SPLIT_MORE,     /* the record runs into the end of the window */
    SPLIT_UNCLOSED, /* a quote is never closed */
    SPLIT_STRAY,    /* text follows a closing quote, where it cannot be told what the quotes enclose */
    SPLIT_TOO_WIDE,
} SplitResult;

typedef struct {
    /* A window as load/read/input.h gives it. Only a whole record moves `at` and `line`. */
    const char *at, *end;
    bool ended;
    int64_t line;
    char delimiter;
    const SheetMap *sheet; /* if the text is that of load/read/sheet.h; otherwise NULL */

    /* The record: one cell for each value that is not blank, with its position as `field`. There must be room
     * for LIMIT_COLUMNS. Spaces are kept only inside quotes. */
    Cell *cells;
    int filled;
    int count; /* of values, blank ones included */
    bool has_escapes;
    int64_t quote_line; /* where the quote opens that a failure is about */
} CsvSplitter;

SplitResult csv_split(CsvSplitter *splitter);

/* Unescapes the quotes of the record's cells, moving those cells into `room`. */
void csv_unescape(CsvSplitter *splitter, GString *room);

/* Drops the cells that `nulls` lists. */
void csv_drop_nulls(CsvSplitter *splitter, Strings nulls);

/* One past the position of the record's last cell. */
static inline int csv_width(const CsvSplitter *splitter)
{
    return splitter->filled ? splitter->cells[splitter->filled - 1].field + 1 : 0;
}
