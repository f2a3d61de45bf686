/* Rows of values as a text table, with names and types above them. */
#pragma once

#include "cli/terminal/grid.h"
#include "export/row_cursor.h"

/* Draws what sample_take (api/query/sample.h) gave, with long values cut. */
void sample_print(Page *page, const json_t *sample);

/* The same for two samples whose rows go in pairs: some of their columns, with "old → new" where they differ.
 */
void sample_print_changes(Page *page, const json_t *before, const json_t *after, Strings names);

/* An empty table for these columns, and its next cell: `text` is NULL for NULL, and may hold NUL bytes. */
Grid *values_grid_new(Page *page, const Columns *columns);
void values_grid_cell(Grid *grid, const char *text, size_t length);

/* Text with its NUL bytes spelt out, as a page spells other control characters. */
char *value_spelt(const char *text, size_t length);
