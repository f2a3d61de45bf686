/* The manual (the .md files of docs/), everything under templates/ and the runtime's SQL, compiled into the
 * program.
 *
 * A file is named by its path in the checkout, such as "docs/reference/sql.md". All of them are text. */
#pragma once

#include <glib.h>

/* The file's contents, which last as long as the program; NULL when there is no such file. */
const char *embedded_text(const char *path);

/* The paths that start with `prefix`, such as "templates/init/", sorted. */
GStrv embedded_list(const char *prefix);
