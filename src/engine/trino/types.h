/* Types between DuckDB and Trino. Each type that Iceberg stores has one twin in DuckDB; other types widen to
 * one of those, or cannot cross. */
#pragma once

#include "duck/columns.h"
#include "duck/type.h"

/* The DuckDB type of the Iceberg column that holds each value of a type, given as a `typeSignature`. NULL if
 * there is none. */
char *trino_stored_type(const json_t *signature);

/* The same for values that are only read. Never NULL: what DuckDB has no type for is text. */
char *trino_read_type(const json_t *signature);

/* The Trino type that holds the values of a DuckDB type; NULL if there is none. */
char *trino_type(const Type *type);

/* The same for a column. Fails with ENGINE_VALUE_UNFIT. */
char *trino_column_type(const Column *column, GError **error);
