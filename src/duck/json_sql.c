#include "duck/json_sql.h"

#include "base/collections.h"
#include "duck/quote.h"

/* The time that DuckDB takes to bind lambdas doubles with each one inside another, so a level that needs one
 * counts for more. */
enum {
    DEEPEST = 32,
    LAMBDA_DEPTH = 4,
};

static char *json_of(const Type *type, const char *value, const JsonEncoding *encoding, int depth);

static char *member_json(const Type *type, const char *value, const JsonEncoding *encoding, int depth)
{
    g_autofree char *json = json_of(type, value, encoding, depth);
    return sql_format("coalesce(%s, 'null')", json);
}

/* What stands between the brackets of a list. */
static char *list_contents(const Type *type, const char *value, const JsonEncoding *encoding, int depth)
{
    g_autofree char *item = sql_format("_item%d", depth);
    g_autofree char *json = member_json(type->members->pdata[0], item, encoding, depth + LAMBDA_DEPTH);
    return sql_format("list_aggregate(list_transform(%s, lambda %s: %s), 'string_agg', ',')", value, item,
                      json);
}

static char *map_contents(const Type *type, const char *value, const JsonEncoding *encoding, int depth)
{
    g_autofree char *key = sql_format("struct_extract_at(_entry%d, 1)", depth);
    g_autofree char *item = sql_format("struct_extract_at(_entry%d, 2)", depth);
    const Type *key_type = type->members->pdata[0];
    g_autofree char *name = key_type->shape == TYPE_SCALAR && encoding->map_key
                                ? encoding->map_key(key_type, key)
                                : sql_format("%s::VARCHAR", key);
    g_autofree char *json = member_json(type->members->pdata[1], item, encoding, depth + LAMBDA_DEPTH);
    return sql_format("list_aggregate(list_transform(map_entries(%s),"
                      " lambda _entry%d: concat(to_json(%s)::VARCHAR, ':', %s)), 'string_agg', ',')",
                      value, depth, name, json);
}

/* The arguments of a concat that make up a member: its name, if it has one, and its value. */
static char *field_parts(const Type *member, const char *value, const JsonEncoding *encoding, int depth)
{
    g_autofree char *json = member_json(member, value, encoding, depth + 1);
    return member->label ? sql_format("to_json(%L)::VARCHAR, ':', %s", member->label, json)
                         : g_steal_pointer(&json);
}

static char *struct_contents(const Type *type, const char *value, const JsonEncoding *encoding, int depth)
{
    GString *parts = g_string_new(NULL);
    FOR_EACH (const Type, member, type->members) {
        g_autofree char *field = sql_format("struct_extract_at(%s, %d)", value, (int)member_index + 1);
        g_autofree char *json = field_parts(member, field, encoding, depth);
        sql_item(parts, ", ',', ", "%s", json);
    }
    if (parts->len == 0)
        g_string_append(parts, "''");
    return g_string_free(parts, FALSE);
}

static char *union_contents(const Type *type, const char *value, const JsonEncoding *encoding, int depth)
{
    GString *sql = g_string_new(NULL);
    sql_append(sql, "CASE union_tag(%s)::VARCHAR", value);
    FOR_EACH (const Type, member, type->members) {
        g_autofree char *field = sql_format("union_extract(%s, %L)", value, member->label);
        g_autofree char *json = field_parts(member, field, encoding, depth);
        sql_append(sql, " WHEN %L THEN concat(%s)", member->label, json);
    }
    sql_append(sql, " END");
    return g_string_free(sql, FALSE);
}

static char *contents_of(const Type *type, const char *value, const JsonEncoding *encoding, int depth)
{
    switch (type->shape) {
    case TYPE_LIST:
        return list_contents(type, value, encoding, depth);
    case TYPE_MAP:
        return map_contents(type, value, encoding, depth);
    case TYPE_UNION:
        return union_contents(type, value, encoding, depth);
    default:
        return struct_contents(type, value, encoding, depth);
    }
}

static char *json_of(const Type *type, const char *value, const JsonEncoding *encoding, int depth)
{
    if (type->shape == TYPE_SCALAR)
        return encoding->scalar(type, value);
    if (encoding->bounded && depth >= DEEPEST)
        return sql_format("to_json(%s::VARCHAR)::VARCHAR", value);
    g_autofree char *contents = contents_of(type, value, encoding, depth);
    bool array = type->shape == TYPE_LIST || type->shape == TYPE_TUPLE;
    return sql_format("CASE WHEN %s IS NOT NULL THEN concat(%L, %s, %L) END", value, array ? "[" : "{",
                      contents, array ? "]" : "}");
}

char *json_sql(const Type *type, const char *value, const JsonEncoding *encoding)
{
    return json_of(type, value, encoding, 0);
}
