/* `query`: one read-only statement over the tables and the files under files/. The rows are buffered while
 * the session is open, so a slow reader keeps no run waiting. */
#pragma once

#include "api/operation.h"
#include "export/row_writer.h"

typedef struct {
    const char *sql;
    const json_t *params; /* an array of scalars, for $1, $2 and so on; may be NULL */
    const char *engine;   /* asks that engine instead, in its own SQL; may be NULL */
    bool preview;         /* read the last preview's tables in place of the live ones */
    int64_t limit;        /* 0 for all rows; negative for 50 of rows that are shown, and otherwise all */

    /* Where the rows go: into a file, in the form that its ending names, or else through `writer`. */
    const char *output;
    const char *format; /* what that ending must agree with; may be NULL */
    RowWriter *writer;  /* with `output`, only its `raw` counts */
    bool shown;         /* they are there to be looked at, and no export: secrets are hidden */
    bool counted;       /* the total is wanted, also of rows past the limit */
    int reader_fd;      /* as for output_buffer_new */
} QueryRequest;

typedef struct {
    const char *sql;    /* as it ran, which is what a problem's line is in; also set on failure */
    OutputBuffer *rows; /* what the writer wrote; NULL with `output` */
    int64_t written, total;
    bool total_known; /* otherwise the total is the least that it can be */
    bool more;        /* there are rows past the limit */
    bool replaced;    /* the output file was there before */
} QueryResult;

/* `data` gets all but the rows of a writer. Relative paths in the SQL start at the project's root; unless
 * that is the working directory, DuckDB gets them in full, and shows them so in a `filename`. */
bool api_query(Operation *op, const QueryRequest *request, QueryResult *result, GError **error);
