/* Problems as a person reads them:
 *
 *     error[UNKNOWN_COLUMN]: there is no column `vv`
 *      --> assets/totals.sql:4:3
 *       |
 *     4 |   vv
 *       |   ^^
 *       = hint: Did you mean `v`?
 *       = docs: croft docs UNKNOWN_COLUMN */
#pragma once

#include "cli/terminal/page.h"

/* `root` is where the problems' files are found; with NULL, no source line is shown. A problem with a line
 * and no file points into `source`, which may be NULL. */
void diagnostics_draw(Page *page, const Problems *problems, const char *root, const char *source);
