/* A few rows to show, with their values as `croft query` shows them. cli/terminal/sample_table.h prints them.
 */
#pragma once

#include "duck/db.h"
#include "project/secrets.h"

/* The first `limit` rows of a SELECT that croft wrote, as {columns: [{name, type}], rows: [{column: value}]}.
 * Declared secrets are hidden. A value of more than a few thousand bytes is cut, and `truncated` says so. */
json_t *sample_take(Db *db, const char *select, int limit, const Secrets *secrets, GError **error);
