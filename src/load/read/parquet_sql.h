/* The SQL with which DuckDB reads Parquet files. */
#pragma once

#include "load/read/source_file.h"

/* The call of read_parquet, whose columns have the names that DuckDB gives them. `options` are further
 * arguments, each after a comma. */
char *parquet_reading_sql(const SourceFile *const *files, guint count, const char *options);

/* What stands after FROM. Field i is the column f<i>, `n` counts the rows from 1, and `file` the files from
 * 0. */
char *parquet_sql(const SourceFile *const *files, guint count, const char *options);

/* Whether two files can share that SQL. DuckDB plans one scan of a thousand files at once, and a thousand
 * scans in quadratic time. */
bool parquet_can_follow(const SourceFile *file, const SourceFile *next);
