/* Nested values are joined as text, because to_json passes the numbers in a JSON value, and every DECIMAL,
 * through a double. */
#include "run/query/value_sql.h"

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

/* The time that DuckDB takes to bind lambdas doubles with each one inside another, so a level that needs one
 * counts for more. What lies deeper is given as DuckDB's text of it. */
enum {
    DEEPEST = 32,
    LAMBDA_DEPTH = 4,
};

static char *json_of(const Type *type, const char *value, int depth);

ValueKind value_kind(const Type *type)
{
    if (type->shape != TYPE_SCALAR || strings_contain(DOCUMENTS, type->name))
        return VALUE_NESTED;
    bool number = strings_contain(NARROW, type->name) || strings_contain(WIDE, type->name) ||
                  strings_contain(EXACT, type->name);
    return number ? VALUE_NUMBER : VALUE_TEXT;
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

static char *member_json(const Type *type, const char *value, int depth)
{
    g_autofree char *json = json_of(type, value, depth);
    return sql_format("coalesce(%s, 'null')", json);
}

/* What stands between the brackets of a list. */
static char *list_contents(const Type *type, const char *value, int depth)
{
    g_autofree char *item = sql_format("_item%d", depth);
    g_autofree char *json = member_json(type->members->pdata[0], item, depth + LAMBDA_DEPTH);
    return sql_format("list_aggregate(list_transform(%s, lambda %s: %s), 'string_agg', ',')", value, item,
                      json);
}

static char *map_contents(const Type *type, const char *value, int depth)
{
    g_autofree char *key = sql_format("struct_extract_at(_entry%d, 1)", depth);
    g_autofree char *item = sql_format("struct_extract_at(_entry%d, 2)", depth);
    const Type *key_type = type->members->pdata[0];
    g_autofree char *name =
        key_type->shape == TYPE_SCALAR ? scalar_text(key_type, key) : sql_format("%s::VARCHAR", key);
    g_autofree char *json = member_json(type->members->pdata[1], item, depth + LAMBDA_DEPTH);
    return sql_format("list_aggregate(list_transform(map_entries(%s),"
                      " lambda _entry%d: concat(to_json(%s)::VARCHAR, ':', %s)), 'string_agg', ',')",
                      value, depth, name, json);
}

/* The arguments of a concat that make up a member: its name, if it has one, and its value. */
static char *field_parts(const Type *member, const char *value, int depth)
{
    g_autofree char *json = member_json(member, value, depth + 1);
    return member->label ? sql_format("to_json(%L)::VARCHAR, ':', %s", member->label, json)
                         : g_steal_pointer(&json);
}

static char *struct_contents(const Type *type, const char *value, int depth)
{
    GString *parts = g_string_new(NULL);
    FOR_EACH (const Type, member, type->members) {
        g_autofree char *field = sql_format("struct_extract_at(%s, %d)", value, (int)member_index + 1);
        g_autofree char *json = field_parts(member, field, depth);
        sql_item(parts, ", ',', ", "%s", json);
    }
    if (parts->len == 0)
        g_string_append(parts, "''");
    return g_string_free(parts, FALSE);
}

static char *union_contents(const Type *type, const char *value, int depth)
{
    GString *sql = g_string_new(NULL);
    sql_append(sql, "CASE union_tag(%s)::VARCHAR", value);
    FOR_EACH (const Type, member, type->members) {
        g_autofree char *field = sql_format("union_extract(%s, %L)", value, member->label);
        g_autofree char *json = field_parts(member, field, depth);
        sql_append(sql, " WHEN %L THEN concat(%s)", member->label, json);
    }
    sql_append(sql, " END");
    return g_string_free(sql, FALSE);
}

static char *contents_of(const Type *type, const char *value, int depth)
{
    switch (type->shape) {
    case TYPE_LIST:
        return list_contents(type, value, depth);
    case TYPE_MAP:
        return map_contents(type, value, depth);
    case TYPE_UNION:
        return union_contents(type, value, depth);
    default:
        return struct_contents(type, value, depth);
    }
}

static char *json_of(const Type *type, const char *value, int depth)
{
    if (type->shape == TYPE_SCALAR)
        return scalar_json(type, value);
    if (depth >= DEEPEST)
        return sql_format("to_json(%s::VARCHAR)::VARCHAR", value);
    g_autofree char *contents = contents_of(type, value, depth);
    bool array = type->shape == TYPE_LIST || type->shape == TYPE_TUPLE;
    return sql_format("CASE WHEN %s IS NOT NULL THEN concat(%L, %s, %L) END", value, array ? "[" : "{",
                      contents, array ? "]" : "}");
}

char *value_as_json(const Type *type, const char *value)
{
    return json_of(type, value, 0);
}

char *value_as_text(const Type *type, const char *value)
{
    return value_kind(type) == VALUE_NESTED ? value_as_json(type, value) : scalar_text(type, value);
}
