/* Parquet files, which DuckDB reads. Their values have types already, so they never become cells. */
#pragma once

#include "duck/db.h"
#include "load/read/part.h"

/* Copies the file to `copy`, where DuckDB can reach it and nobody changes it, and reads every value once.
 * Fills in the part's fields, their types and counts, and its rows. A `row_limit` of 0 is none. */
bool parquet_learn(Part *part, Db *db, const char *copy, int64_t row_limit, GError **error);

/* What stands after FROM. Field i is the column f<i>, and `n` counts the rows from 1. */
char *parquet_sql(const Part *part);

/* The same for files that parquet_can_follow one another. The column `file` counts them from 0. DuckDB plans
 * one scan of a thousand files at once, and a thousand scans in quadratic time. */
char *parquet_series_sql(const Part *const *parts, guint count);
bool parquet_can_follow(const Part *part, const Part *next);

/* The type of a new column for a field's type. */
const char *parquet_column_type(const char *type);

/* Writes the rows as NDJSON, with values in the forms that asset code knows. */
bool parquet_to_ndjson(const Part *part, Db *db, const char *path, GError **error);
