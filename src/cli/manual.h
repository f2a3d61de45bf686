/* The manual: the pages of docs/, and within them an entry for each problem code and each command. */
#pragma once

#include "base/problem.h"

GStrv manual_pages(void);
GStrv manual_codes(void);

/* The Markdown for a page, a code or a command, in any case; else USAGE_ERROR with a did-you-mean. */
char *manual_text(const char *topic, GError **error);
