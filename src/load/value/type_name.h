/* The names of types, as people write them in a pin. */
#pragma once

#include "base/problem.h"

/* Spells a type as DESCRIBE does: "numeric(9, 2)[]" is "DECIMAL(9,2)[]". What stands inside STRUCT(…), MAP(…)
 * and ENUM(…) is only checked to stay inside. Fails with ASSET_INVALID. */
char *type_name_spell(const char *text, GError **error);

/* Whether only DuckDB can finish the spelling. */
bool type_name_is_compound(const char *type);

/* The short name that messages and hints use. */
const char *type_name_short(const char *type);
