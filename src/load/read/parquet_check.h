/* Where DuckDB would read a Parquet file wrongly and say nothing. Each check fails with FILE_UNREADABLE. */
#pragma once

#include "duck/db.h"
#include "load/read/parquet_footer.h"
#include "load/read/source_file.h"

/* Reads the footer of the file, and holds the pages against their checksums. */
ParquetFooter *parquet_check_pages(const SourceFile *file, GError **error);

/* What the schema alone shows: decimals that are too wide, and nested names that DuckDB changes. */
bool parquet_check_schema(const SourceFile *file, const ParquetFooter *footer, Problems *notes,
                          GError **error);

/* The values of a field that has INT96 timestamps. */
bool parquet_check_int96(const SourceFile *file, const Field *field, Db *db, Problems *notes, GError **error);
