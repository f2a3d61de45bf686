/* What a Parquet file says of itself, and DuckDB changes or passes over: the names of its columns, their
 * physical types, and the checksums of their pages. Bytes that cannot be followed are left for DuckDB to
 * judge. */
#pragma once

#include "base/collections.h"

/* A column at the top of the schema, with what is nested in it. */
typedef struct {
    char *name;
    bool has_int96;
    int64_t decimal_digits; /* of its widest DECIMAL */
    char
        *duplicate_name; /* a nested member whose name differs only by case from one beside it; may be NULL */
} ParquetColumn;

/* The pages of one leaf of the schema in one row group. They lie within the file. */
typedef struct {
    const ParquetColumn *column;
    int64_t start, length;
} ParquetChunk;

typedef struct {
    GPtrArray *columns;
    GArray *chunks;
} ParquetFooter;

/* Of the whole file's bytes. One that cannot be read has no columns and no chunks. */
ParquetFooter *parquet_footer_read(const uint8_t *file, size_t size);
void parquet_footer_empty(ParquetFooter *footer);
void parquet_footer_free(ParquetFooter *footer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ParquetFooter, parquet_footer_free)

/* The offset of the first page that does not match its checksum; negative when there is none. A dictionary
 * page may lack one where the others do not; if the chunk's first two pages have none, no more is read. */
int64_t parquet_find_damage(const uint8_t *file, const ParquetChunk *chunk);
