#include "export/value_sql.h"

#include "duck/json_sql.h"
#include "duck/quote.h"

/* Numbers that every JSON reader holds exactly, those that it may not, and those that go as strings. */
static const char *const NARROW[] = {"TINYINT",  "SMALLINT", "INTEGER", "UTINYINT", "USMALLINT",
                                     "UINTEGER", "FLOAT",    "DOUBLE",  NULL};
static const char *const WIDE[] = {"BIGINT", "UBIGINT", NULL};
static const char *const EXACT[] = {"DECIMAL", "HUGEINT", "UHUGEINT", "BIGNUM", NULL};

/* Their text has nothing that JSON escapes. */
static const char *const PLAIN[] = {"DATE", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE", "UUID", NULL};

static const char *const INSTANTS[] = {"TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ_NS", NULL};
static const char *const DOCUMENTS[] = {"JSON", "VARIANT", NULL};

ValueKind value_kind(const Type *type)
{
    if (type->shape != TYPE_SCALAR || strings_contain(DOCUMENTS, type->name))
        return VALUE_NESTED;
    bool number = strings_contain(NARROW, type->name) || strings_contain(WIDE, type->name) ||
                  strings_contain(EXACT, type->name);
    return number ? VALUE_NUMBER : VALUE_TEXT;
}

bool value_is_short(const Type *type)
{
    if (value_kind(type) == VALUE_NUMBER)
        return !g_str_equal(type->name, "BIGNUM");
    return type->shape == TYPE_SCALAR &&
           (g_str_has_prefix(type->name, "TIME") ||
            strings_contain(WORDS("BOOLEAN", "DATE", "INTERVAL", "UUID"), type->name));
}

/* DuckDB's text leaves out an offset's minutes when they are zero, and its seconds always. No zone has had
 * such seconds since 1972. */
static char *instant_text(const char *value)
{
    return sql_format("regexp_replace(CASE WHEN %s::TIMESTAMPTZ >= TIMESTAMPTZ '1973-01-01' THEN %s::VARCHAR"
                      " ELSE regexp_replace(%s::VARCHAR, '[+-][0-9:]+$', strftime(%s::TIMESTAMPTZ, '%%z'))"
                      " END, '[+-][0-9][0-9]$', '\\0:00')",
                      value, value, value, value);
}

static char *scalar_text(const Type *type, const char *value)
{
    if (g_str_equal(type->name, "DECIMAL") && type->precision == type->scale)
        return sql_format("replace(%s::VARCHAR, '.', '0.')", value); /* DuckDB writes .5 */
    g_autofree char *text =
        strings_contain(INSTANTS, type->name) ? instant_text(value) : sql_format("%s::VARCHAR", value);
    if (!g_str_has_prefix(type->name, "TIMESTAMP"))
        return g_steal_pointer(&text);
    return sql_format("replace(replace(%s, ' ', 'T'), 'T(BC)T', ' (BC) ')", text);
}

static char *scalar_json(const Type *type, const char *value)
{
    if (strings_contain(DOCUMENTS, type->name))
        return sql_format("%s::JSON::VARCHAR", value);
    g_autofree char *text = scalar_text(type, value);
    if (strings_contain(NARROW, type->name) || g_str_equal(type->name, "BOOLEAN"))
        return g_steal_pointer(&text);
    if (strings_contain(WIDE, type->name))
        return sql_format("%s || 'n'", text);
    if (strings_contain(EXACT, type->name) || strings_contain(PLAIN, type->name))
        return sql_format("'\"' || %s || '\"'", text);
    return sql_format("to_json(%s)::VARCHAR", text);
}

char *value_as_json(const Type *type, const char *value)
{
    return json_sql(type, value, &(JsonEncoding){scalar_json, scalar_text, .bounded = true});
}

char *value_as_text(const Type *type, const char *value)
{
    return value_kind(type) == VALUE_NESTED ? value_as_json(type, value) : scalar_text(type, value);
}
