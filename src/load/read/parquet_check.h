/* Where DuckDB would read a Parquet file wrongly and say nothing. Each check fails with FILE_UNREADABLE. */
#pragma once

#include "duck/db.h"
#include "load/read/parquet_footer.h"
#include "load/read/part.h"

/* Reads the footer of the part's file, and holds the pages against their checksums. */
ParquetFooter *parquet_check_pages(const Part *part, GError **error);

/* What the schema alone shows: decimals that are too wide, and nested names that DuckDB changes. */
bool parquet_check_schema(const Part *part, const ParquetFooter *footer, Problems *notes, GError **error);

/* The values of a field that has INT96 timestamps. */
bool parquet_check_int96(const Part *part, const Field *field, Db *db, Problems *notes, GError **error);
