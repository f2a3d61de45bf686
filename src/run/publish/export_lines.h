/* Rows for a database, as a file in the text format of PostgreSQL's COPY. runtime/database/copy.ts says how
 * each type is spelt. */
#pragma once

#include "duck/columns.h"
#include "duck/db.h"

/* `rows` is what can stand after FROM, with any clauses. */
bool export_lines(Db *db, const Columns *columns, const char *rows, const char *path, int64_t *count,
                  GError **error);

/* For the worker: [{name, type, precision, scale}], where the type is a name without arguments, and JSON for
 * all that is nested. */
json_t *export_lines_columns(const Columns *columns);
