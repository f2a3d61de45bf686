/* The SQL with which DuckDB reads Parquet files. */
#pragma once

#include "load/read/source_file.h"

/* The call of read_parquet, whose columns have the names that DuckDB gives them. `options` are further
 * arguments, each after a comma. */
char *parquet_reading_sql(const SourceFile *const *files, guint count, const char *options);

/* What stands after FROM. Field i is the column f<i>, and `n` counts the rows from 1. */
char *parquet_sql(const SourceFile *file);

/* The same with options. */
char *parquet_sql_with(const SourceFile *file, const char *options);

/* The same for files that parquet_can_follow one another. The column `file` counts them from 0. DuckDB plans
 * one scan of a thousand files at once, and a thousand scans in quadratic time. */
char *parquet_series_sql(const SourceFile *const *files, guint count);
bool parquet_can_follow(const SourceFile *file, const SourceFile *next);
