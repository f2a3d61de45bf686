/* The files that a query may read. DuckDB's sandbox is wider, since it must let croft reach the database. */
#pragma once

#include "base/problem.h"

/* Fails with QUERY_PATH_DENIED unless the path or glob, and all that it leads to, lies under root/files/. */
bool path_check_readable(const char *root, const char *path, GError **error);

/* The SQL with `root` put before the path in each quoted text that starts at one of `offsets`, which may be
 * NULL. */
char *paths_anchor(const char *sql, const GArray *offsets, const char *root);
