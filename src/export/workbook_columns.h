/* How each column of a query goes into a sheet, judged from all of its values. */
#pragma once

#include "export/row_cursor.h"

typedef enum {
    SHEET_TEXT,
    SHEET_NUMBER, /* also a date or a time, as its count of days */
    SHEET_BOOLEAN,
} SheetCellKind;

typedef struct {
    SheetCellKind kind;
    char *format; /* as a spreadsheet spells it, such as "yyyy-mm-dd" */
    char *value;  /* SQL over the query's column */
    char *type;   /* of that */
    int width;    /* of its longest value, in characters */
    bool demoted; /* its type is a number's or a time's, but it has to be text */
} SheetColumn;

/* Returns a SheetColumn for each of `columns`, and counts the rows. Fails if a sheet cannot hold so many
 * rows, or one of the numbers. */
GPtrArray *sheet_columns_choose(const Query *query, const Columns *columns, int64_t *rows, GError **error);
