/* Parquet files, which DuckDB reads. Their values have types already, so they never become cells. */
#pragma once

#include "duck/db.h"
#include "load/read/parquet_sql.h"

/* Copies the file to `copy`, where DuckDB can reach it and nobody changes it, and reads every value once.
 * Fills in the file's fields, their types and counts, and its rows. A `row_limit` of 0 is none. */
bool parquet_profile(SourceFile *file, Db *db, const char *copy, int64_t row_limit, Problems *notes,
                     GError **error);

/* The type of a new column for a field's type. */
const char *parquet_column_type(const char *type);

/* Writes the rows as NDJSON, with field i named f<i>, and values in the forms that asset code knows. */
bool parquet_to_ndjson(const SourceFile *file, Db *db, const char *path, GError **error);
