/* The rows of a SELECT, streamed as text for people and other programs to read.
 *
 * The `offset` of any problem from here counts from the start of the SELECT. */
#pragma once

#include "duck/columns.h"
#include "export/value_sql.h"
#include "project/secrets.h"

typedef struct {
    Db *db;
    const char *select;     /* fit to stand between parentheses */
    const json_t *params;   /* for $1, $2 and so on; may be NULL */
    int64_t limit;          /* the most rows to give; 0 for all */
    const Secrets *secrets; /* to hide in the values; NULL for an export, which is never altered */
    bool read_at_once;      /* nobody sees the first rows before the last, so they need not be streamed */
} Query;

typedef enum {
    CELLS_JSON, /* each value as JSON */
    CELLS_TEXT, /* scalars as plain text, and the rest as JSON */
} CellForm;

/* The columns of a query, with types as DESCRIBE spells them. A repeated name gets a suffix: id, id_1. */
Columns *query_columns(const Query *query, GError **error);

/* Counts its rows, whatever its limit, giving up after `patience_us`. */
bool query_count(const Query *query, int64_t patience_us, int64_t *count, GError **error);

/* Writes its rows to a Parquet file, and counts them. */
bool query_write_parquet(const Query *query, const Columns *columns, const char *path, int64_t *count,
                         GError **error);

typedef struct RowCursor RowCursor;

/* `query` must outlive the result, and its connection can do nothing else meanwhile. */
RowCursor *row_cursor_open(const Query *query, const Columns *columns, CellForm form, GError **error);
void row_cursor_free(RowCursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowCursor, row_cursor_free)

/* Moves to the next row; false at the end, or after Ctrl-C. Ask row_cursor_finish which it was. */
bool row_cursor_next(RowCursor *cursor);
bool row_cursor_finish(RowCursor *cursor, GError **error);

ValueKind row_cursor_kind(const RowCursor *cursor, int column);

/* A cell of the current row, valid until the next call; NULL for NULL. Plain text may hold NUL bytes. */
const GString *row_cursor_cell(RowCursor *cursor, int column);
