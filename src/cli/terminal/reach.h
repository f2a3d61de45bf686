/* Drawing what a column feeds. */
#pragma once

#include "cli/terminal/page.h"

/* `reach` is as column_graph_reach gives it. `note` follows the column's name. */
void reach_draw(Page *page, const json_t *reach, const char *note);

/* The same for each of column_graph_edits, which may be NULL. */
void reach_draw_edits(Page *page, const json_t *edits);
