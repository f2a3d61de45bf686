/* Writing a query's rows as text. CSV, NDJSON and a JSON array are here; a front end may bring its own form.
 */
#pragma once

#include "export/output_buffer.h"
#include "export/row_cursor.h"

typedef struct RowWriter RowWriter;

struct RowWriter {
    CellForm cells;
    void (*begin)(RowWriter *writer);
    void (*row)(RowWriter *writer);
    void (*end)(RowWriter *writer); /* may be NULL */

    /* For CSV. */
    bool raw;                                        /* text that looks like a formula stays as it is */
    char *(*spell)(const char *text, size_t length); /* makes a field fit for a terminal; may be NULL */

    /* Set by rows_write. */
    const Columns *columns;
    RowCursor *cursor;
    GString *out;
    int64_t written;
    GStrv keys;
};

extern const RowWriter CSV_WRITER, NDJSON_WRITER, JSON_WRITER;

/* Runs the query into the buffer. Sets `more` if it has rows past its limit. */
bool rows_write(const Query *query, const Columns *columns, RowWriter *writer, OutputBuffer *output,
                bool *more, GError **error);
