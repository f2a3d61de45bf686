/* SQL that takes values from one type to another, and SQL that tells when this changes one. DuckDB's own
 * casts round, cut and drop offsets without a word. This serves values that DuckDB already has: stored ones,
 * those of Parquet files, and text for the types that load/value/convert.h leaves to SQL. */
#pragma once

#include "base/collections.h"

typedef struct {
    const char *from, *to;
    const char *format; /* reads text with strptime; may be NULL */
    bool lenient;       /* text may spell a UUID, a TIME or an INTERVAL in another way than DuckDB does */
    bool decimal_comma; /* in text, a point is no decimal mark */
} Cast;

/* The cast of `value`, which is SQL. */
char *cast_sql(const Cast *cast, const char *value);

/* A condition that holds where `value` is not NULL and the cast fails or changes it; NULL if it never does.
 */
char *cast_changes_sql(const Cast *cast, const char *value);
