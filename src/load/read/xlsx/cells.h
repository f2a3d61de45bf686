/* The cells of one sheet, streamed from its XML. */
#pragma once

#include "load/read/sheet.h"
#include "load/read/xlsx/book.h"

/* Cells of one sort, and the first of them. */
typedef struct {
    int64_t count;
    int row, column; /* from 1, and from 0 */
} CellCount;

/* What a sheet has that is no value. */
typedef struct {
    CellCount errors;  /* #DIV/0! and the like */
    CellCount unsaved; /* formulas without a value */
    CellCount zeros;   /* formulas whose value is 0 */
    int64_t formulas;
} SheetGaps;

/* Gives the writer each cell that has a value, and then the merged ranges. */
bool cells_read(const Book *book, const BookSheet *sheet, SheetWriter *writer, SheetGaps *gaps,
                GError **error);

/* Reads no further than the first value. */
bool cells_find_any(const Book *book, const BookSheet *sheet, bool *found, GError **error);

/* "B7". */
char *cell_reference(int row, int column);
