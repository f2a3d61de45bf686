/* An aligned table that fits the window: the widest columns are cut first, and when that is not enough the
 * last columns are left out, with a line that names them. */
#pragma once

#include "cli/terminal/page.h"

typedef enum {
    GRID_PLAIN, /* columns two spaces apart */
    GRID_BOXED, /* ruled, for rows of data */
} GridLook;

typedef enum {
    ALIGN_LEFT,
    ALIGN_RIGHT, /* for numbers, which are never cut */
    ALIGN_WHOLE, /* left, for names and times, which are never cut either */
    ALIGN_WRAP,  /* left, for prose, which goes on in further lines */
} Align;

typedef struct Grid Grid;

/* The table is drawn on `page`, `indent` columns in. */
Grid *grid_new(Page *page, GridLook look, int indent);
void grid_free(Grid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grid, grid_free)

/* Declare every column before the first cell. `note`, such as a type, goes under the heading. Either may be
 * NULL; a table with no heading at all has no head. */
void grid_column(Grid *grid, const char *heading, const char *note, Align align);

/* Cells fill the rows from left to right. They are cleaned as page_add cleans. */
void grid_cell(Grid *grid, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* A cell with a count in it: 1,200. */
void grid_count(Grid *grid, int64_t count);

/* Returns whether anything was cut or left out to fit the window. */
bool grid_draw(Grid *grid);
