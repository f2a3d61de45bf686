/* Describing an SQL asset with `-- engine:`, whose text is not DuckDB's to parse. */
#pragma once

#include "sql/check.h"
#include "sql/header.h"

/* Adds {engine, engineLine, outside, outsideAt: {table: line}, schedule, scheduleLine, timeoutMs} and what
 * follows from the SELECT to the description of project/sql_asset.h. What is wrong goes to the header's
 * problems. */
void engine_asset_describe(json_t *description, const Header *header, const char *source,
                           const Library *library);

/* check_parse for such an asset. */
Check *engine_check_parse(const Library *library, const char *text, bool blocking, int line, GError **error);
