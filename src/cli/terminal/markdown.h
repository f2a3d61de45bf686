/* The little of Markdown that the manual uses: headings, paragraphs, lists, tables and code. */
#pragma once

#include "cli/terminal/page.h"

/* The text of the first heading; empty when there is none. */
char *markdown_title(const char *text);

/* From the heading that a link to #anchor leads to, up to the next one of its rank or higher; NULL when there
 * is none. */
char *markdown_section(const char *text, const char *anchor);

/* On a terminal it is styled and made to fit the window. Elsewhere it stays Markdown. */
void markdown_draw(Page *page, const char *text);
