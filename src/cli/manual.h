/* The manual: the pages under docs/, and within them an entry for each problem code and each command.
 *
 * A page goes by its file's name alone, whatever its folder, so no two files there share a name. */
#pragma once

#include "base/problem.h"

/* In the order of their groups. */
GStrv manual_pages(void);
GStrv manual_codes(void);

/* "tutorial", "guides" or "reference", for one of manual_pages. */
const char *manual_group(const char *page);

/* The Markdown for a page, a PAGE/SECTION, a code or a command, in any case, with each link turned into the
 * command that follows it; else USAGE_ERROR with a did-you-mean. */
char *manual_text(const char *topic, GError **error);
