/* A query's rows as a table. It must see its rows to align them, so a long result is drawn as several. */
#pragma once

#include "cli/terminal/grid.h"
#include "export/row_writer.h"

typedef struct {
    RowWriter writer;
    Page *page;
    Grid *grid;
    size_t cells, bytes; /* in the grid */
    bool cut;            /* it was too wide for the window */
} RowTable;

/* It draws on `page`, and leaves that empty. */
RowTable row_table_new(Page *page);
