/* SQL that gives a nested value as JSON text. It joins the text itself, because to_json passes the numbers in
 * a JSON value, and every DECIMAL, through a double. Lists and tuples become arrays; maps, structs and unions
 * become objects. */
#pragma once

#include "duck/type.h"

#include <stdbool.h>

/* How scalars are written. Each function returns SQL over the SQL `value`, which is NULL for NULL. */
typedef struct {
    char *(*scalar)(const Type *type, const char *value);  /* as JSON */
    char *(*map_key)(const Type *type, const char *value); /* as plain text; NULL for a cast to VARCHAR */

    /* What lies more than 8 lists or 32 structs deep is one string of DuckDB's own text. */
    bool bounded;
} JsonEncoding;

/* NULL for NULL. */
char *json_sql(const Type *type, const char *value, const JsonEncoding *encoding);
