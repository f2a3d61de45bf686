/* What earlier queries of the same shape have shown. Judging a query and describing its columns each take
 * DuckDB as long as a point query does, and an app sends the same few again and again, with other values. */
#pragma once

#include "export/row_cursor.h"
#include "sql/select.h"

typedef struct ShapeCache ShapeCache;

ShapeCache *shape_cache_new(void);
void shape_cache_free(ShapeCache *cache);

/* Passes the SQL through the gate, runs its prelude, and returns the text to run. */
char *shape_cache_judge(ShapeCache *cache, Db *db, const char *sql, const SqlContext *context,
                        GError **error);

/* As query_columns. What is wrong in a clause that has no say in the columns may show only when it runs. */
Columns *shape_cache_columns(ShapeCache *cache, const Query *query, GError **error);

/* For when the tables may have changed. */
void shape_cache_forget_columns(ShapeCache *cache);
