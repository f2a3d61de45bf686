/* Drawing what a column feeds. */
#pragma once

#include "cli/terminal/page.h"

/* `uses` is as column_graph_uses gives it. `note` follows the column's name. */
void column_uses_draw(Page *page, const json_t *uses, const char *note);

/* The same for each of column_graph_edits, which may be NULL. */
void column_uses_draw_edits(Page *page, const json_t *edits);
