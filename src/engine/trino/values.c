#include "engine/trino/values.h"

#include "engine/engine.h"
#include "engine/trino/types.h"

#define UNFIT_PHRASE "has a value that cannot cross: "
#define INSTANT "TIMESTAMP WITH TIME ZONE"

static const Type *member(const Type *type, guint index)
{
    return type->members->pdata[index];
}

static bool is_dated(const Type *type)
{
    return g_str_equal(type->name, "DATE") || g_str_has_prefix(type->name, "TIMESTAMP");
}

static int height(const Type *type)
{
    int highest = 0;
    FOR_EACH (const Type, inner, type->members)
        highest = MAX(highest, height(inner) + 1);
    return highest;
}

/* A lambda's parameter, which no lambda inside it has. */
static char *parameter(const Type *type)
{
    return sql_format("_e%d", height(type));
}

static char *refusal(const char *column, const char *value)
{
    return sql_format("error('the column `' || %L || '` " UNFIT_PHRASE "' || %s)", column, value);
}

bool engine_blame_value(Problem *problem)
{
    g_autofree char *cause = g_strdup(strstr(problem->message, "the column `"));
    if (!cause || !strstr(cause, UNFIT_PHRASE))
        return false;
    problem_recode(problem, PROBLEM_ENGINE_VALUE_UNFIT);
    return problem_reword(problem, "%s", cause);
}

/* Trino writes a year past 9999 with a plus, and an offset after a space. */
static char *scalar_from_text(const Type *type, const char *text, const char *column)
{
    if (g_str_equal(type->name, "BLOB"))
        return sql_format("from_base64(%s)", text);
    if (g_str_equal(type->name, "DECIMAL"))
        return sql_format("%s::DECIMAL(%d,%d)", text, type->precision, type->scale);
    if (!is_dated(type))
        return sql_format("%s::%s", text, type->name);
    g_autofree char *refused = refusal(column, text);
    return sql_format(
        "coalesce(TRY_CAST(regexp_replace(ltrim(%s, '+'), ' ([+-]\\d\\d:\\d\\d)$', '\\1') AS %s),"
        " CASE WHEN %s IS NOT NULL THEN %s END)",
        text, type->name, text, refused);
}

char *value_from_protocol(const Type *type, const char *json, const char *column)
{
    g_autofree char *item = parameter(type);
    if (type->shape == TYPE_SCALAR) {
        g_autofree char *text = sql_format("(%s ->> '$')", json);
        return scalar_from_text(type, text, column);
    }
    if (type->shape == TYPE_LIST) {
        g_autofree char *element = value_from_protocol(member(type, 0), item, column);
        return sql_format("list_transform(%s::JSON[], lambda %s: %s)", json, item, element);
    }
    if (type->shape == TYPE_MAP) {
        g_autofree char *key_text = sql_format("%s['key']", item),
                        *value_json = sql_format("%s['value']", item);
        g_autofree char *key = scalar_from_text(member(type, 0), key_text, column);
        g_autofree char *value = value_from_protocol(member(type, 1), value_json, column);
        return sql_format("map_from_entries(list_sort(list_transform(map_entries(%s::MAP(VARCHAR, JSON)),"
                          " lambda %s: {'key': %s, 'value': %s})))",
                          json, item, key, value);
    }
    g_autoptr(GString) fields = g_string_new(NULL);
    FOR_EACH (const Type, field, type->members) {
        g_autofree char *part = sql_format("(%s -> %d)", json, (int)field_index);
        g_autofree char *value = value_from_protocol(field, part, column);
        sql_item(fields, ", ", "%I := %s", field->label, value);
    }
    return sql_format("CASE WHEN json_type(%s) <> 'NULL' THEN struct_pack(%s) END", json, fields->str);
}

/* The condition under which a value has no equal in Iceberg; NULL if all have. */
static char *unfit_condition(const Type *type, const char *value)
{
    if (g_str_has_suffix(type->name, "HUGEINT"))
        return sql_format("length(ltrim(%s::VARCHAR, '-')) > 38", value);
    if (g_str_equal(type->name, "TIME"))
        return sql_format("%s = TIME '24:00:00'", value);
    if (g_str_equal(type->name, "TIMESTAMP_NS"))
        return sql_format("NOT isfinite(%s) OR epoch_ns(%s) %% 1000 <> 0", value, value);
    return is_dated(type) ? sql_format("NOT isfinite(%s) OR year(%s) NOT BETWEEN 1 AND 9999", value, value)
                          : NULL;
}

static char *scalar_to_wire(const Type *type, const char *value, const char *column)
{
    if (g_str_equal(type->name, "BLOB"))
        return sql_format("to_base64(%s)", value);
    if (type_is_float(type->name))
        return sql_format("if(isnan(%s), 'NaN', replace(%s::DOUBLE::VARCHAR, 'inf', 'Infinity'))", value,
                          value);
    g_autofree char *plain =
        g_str_equal(type->name, INSTANT)
            ? sql_format("if(isfinite(%s), make_timestamp(epoch_us(%s)), %s::TIMESTAMP)", value, value, value)
            : g_strdup(value);
    g_autofree char *text = sql_format("%s::VARCHAR", plain);
    g_autofree char *unfit = unfit_condition(type, plain), *refused = refusal(column, text);
    return unfit ? sql_format("if(%s, %s, %s)", unfit, refused, text) : g_steal_pointer(&text);
}

/* On the wire a map is a list of structs, and the fields of any struct are f0, f1 and so on. */
char *value_to_wire(const Type *type, const char *value, const char *column)
{
    if (type->shape == TYPE_SCALAR)
        return scalar_to_wire(type, value, column);
    g_autofree char *item = parameter(type);
    if (type->shape == TYPE_LIST) {
        g_autofree char *element = value_to_wire(member(type, 0), item, column);
        return sql_format("list_transform(%s, lambda %s: %s)", value, item, element);
    }
    bool is_map = type->shape == TYPE_MAP;
    g_autoptr(GString) fields = g_string_new(NULL);
    FOR_EACH (const Type, field, type->members) {
        g_autofree char *part =
            sql_format("struct_extract_at(%s, %d)", is_map ? item : value, (int)field_index + 1);
        g_autofree char *wire = value_to_wire(field, part, column);
        sql_item(fields, ", ", "f%d := %s", (int)field_index, wire);
    }
    return is_map ? sql_format("list_transform(map_entries(%s), lambda %s: struct_pack(%s))", value, item,
                               fields->str)
                  : sql_format("CASE WHEN %s IS NOT NULL THEN struct_pack(%s) END", value, fields->str);
}

char *wire_type(const Type *type)
{
    if (type->shape == TYPE_SCALAR)
        return g_strdup("varchar");
    if (type->shape == TYPE_LIST) {
        g_autofree char *element = wire_type(member(type, 0));
        return sql_format("array(%s)", element);
    }
    g_autoptr(GString) fields = g_string_new(NULL);
    FOR_EACH (const Type, field, type->members) {
        g_autofree char *wire = wire_type(field);
        sql_item(fields, ", ", "f%d %s", (int)field_index, wire);
    }
    return sql_format(type->shape == TYPE_MAP ? "array(row(%s))" : "row(%s)", fields->str);
}

char *value_from_wire(const Type *type, const char *wire)
{
    g_autofree char *name = trino_type(type), *item = parameter(type);
    if (type->shape == TYPE_SCALAR)
        return g_str_equal(type->name, "BLOB")    ? sql_format("from_base64(%s)", wire)
               : g_str_equal(type->name, INSTANT) ? sql_format("CAST(%s || ' UTC' AS %s)", wire, name)
               : g_str_equal(type->name, "FLOAT") ? sql_format("CAST(CAST(%s AS double) AS real)", wire)
                                                  : sql_format("CAST(%s AS %s)", wire, name);
    if (type->shape == TYPE_LIST) {
        g_autofree char *element = value_from_wire(member(type, 0), item);
        return sql_format("transform(%s, %s -> %s)", wire, item, element);
    }
    bool is_map = type->shape == TYPE_MAP;
    g_autoptr(GString) fields = g_string_new(NULL);
    FOR_EACH (const Type, field, type->members) {
        g_autofree char *part = sql_format("%s[%d]", is_map ? item : wire, (int)field_index + 1);
        g_autofree char *value = value_from_wire(field, part);
        sql_item(fields, ", ", "%s", value);
    }
    return is_map ? sql_format("map_from_entries(transform(%s, %s -> ROW(%s)))", wire, item, fields->str)
                  : sql_format("IF(%s IS NOT NULL, CAST(ROW(%s) AS %s))", wire, fields->str, name);
}

/* A real's own text has only seven digits. */
char *value_text(const Type *type, const char *value)
{
    if (type->shape == TYPE_SCALAR)
        return sql_format(g_str_equal(type->name, "BLOB") ? "to_hex(%s)"
                          : type_is_float(type->name)     ? "CAST(CAST(%s AS double) AS varchar)"
                                                          : "CAST(%s AS varchar)",
                          value);
    g_autofree char *item = parameter(type);
    if (type->shape == TYPE_LIST) {
        g_autofree char *element = value_text(member(type, 0), item);
        return sql_format("json_format(CAST(transform(%s, %s -> %s) AS json))", value, item, element);
    }
    bool is_map = type->shape == TYPE_MAP;
    g_autoptr(GString) fields = g_string_new(NULL);
    FOR_EACH (const Type, field, type->members) {
        g_autofree char *part = sql_format("%s[%d]", is_map ? item : value, (int)field_index + 1);
        g_autofree char *text = value_text(field, part);
        sql_item(fields, ", ", "%s", text);
    }
    g_autofree char *joined = sql_format("json_format(CAST(ROW(%s) AS json))", fields->str);
    return is_map ? sql_format("json_format(CAST(array_sort(transform(map_entries(%s), %s -> %s)) AS json))",
                               value, item, joined)
                  : sql_format("IF(%s IS NOT NULL, %s)", value, joined);
}

char *value_identity(const Type *type, const char *value)
{
    return type->shape != TYPE_SCALAR || type_is_float(type->name) ? value_text(type, value)
                                                                   : g_strdup(value);
}
