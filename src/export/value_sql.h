/* SQL expressions that show a value of any type as text, with no digit lost. Each is NULL for NULL. */
#pragma once

#include "duck/type.h"

typedef enum {
    VALUE_NUMBER,
    VALUE_TEXT,   /* also booleans, times and whatever else is one word or phrase */
    VALUE_NESTED, /* JSON, lists, structs, maps and unions */
} ValueKind;

ValueKind value_kind(const Type *type);

/* Whether no value of the type takes more than some dozens of bytes as text. */
bool value_is_short(const Type *type);

/* `value` as JSON that needs json_text_tidy (export/json_text.h): it is as lax as DuckDB's own, and a
 * 64-bit integer is marked as 42n. */
char *value_as_json(const Type *type, const char *value);

/* `value` as a cell of a table shows it: a scalar without quotes, and anything nested as JSON. */
char *value_as_text(const Type *type, const char *value);
