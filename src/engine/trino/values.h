/* SQL that carries values between DuckDB and Trino as text, with nothing lost. Each function takes the DuckDB
 * type, and SQL for a value; each result is NULL for NULL. */
#pragma once

#include "duck/columns.h"
#include "duck/type.h"

/* Down. DuckDB's SQL for the value that Trino's protocol gave as `json`. */
char *value_from_protocol(const Type *type, const char *json, const char *column);

/* Up. DuckDB's SQL for a value of the same shape, in which each scalar is text; Trino's type for that; and
 * Trino's SQL that makes the value of it again. */
char *value_to_wire(const Type *type, const char *value, const char *column);
char *wire_type(const Type *type);
char *value_from_wire(const Type *type, const char *wire);

/* Trino's SQL for a text that two values share only if they are the same. */
char *value_text(const Type *type, const char *value);

/* Trino's SQL for something that `=` can join on: the value itself, unless it may hold a NULL or a NaN. */
char *value_identity(const Type *type, const char *value);
