#include "run/publish/export_lines.h"

#include "duck/json_sql.h"
#include "duck/statement.h"
#include "export/value_sql.h"

static char *scalar_json(const Type *type, const char *value)
{
    if (value_kind(type) == VALUE_NESTED)
        return sql_format("%s::JSON::VARCHAR", value);
    g_autofree char *text = value_as_text(type, value);
    if (type_is_float(type->name))
        return sql_format("if(isfinite(%s), %s, '\"' || %s || '\"')", value, text, text);
    bool bare = value_kind(type) == VALUE_NUMBER || g_str_equal(type->name, "BOOLEAN");
    return bare ? g_steal_pointer(&text) : sql_format("to_json(%s)::VARCHAR", text);
}

static char *escaped_sql(const char *text)
{
    return sql_format(
        "replace(replace(replace(replace(replace(%s, '\\', '\\\\'), chr(9), '\\t'), chr(10), '\\n'),"
        " chr(13), '\\r'), chr(0), '\\000')",
        text);
}

static char *value_sql(const Column *column)
{
    g_autoptr(Type) type = type_parse(column->type);
    g_autofree char *value = sql_format("%I", column->name);
    if (value_kind(type) == VALUE_NESTED) {
        g_autofree char *json = json_sql(type, value, &(JsonEncoding){.scalar = scalar_json});
        return escaped_sql(json);
    }
    if (g_str_equal(type->name, "TIMESTAMP WITH TIME ZONE"))
        return sql_format("if(isfinite(%s), make_timestamp(epoch_us(%s))::VARCHAR, %s::VARCHAR)", value,
                          value, value);
    if (g_str_equal(type->name, "BLOB"))
        return sql_format("'\\\\x' || hex(%s)", value);
    g_autofree char *text =
        sql_format(g_str_equal(type->name, "FLOAT") ? "%s::DOUBLE::VARCHAR" : "%s::VARCHAR", value);
    return value_is_short(type) ? g_steal_pointer(&text) : escaped_sql(text);
}

bool export_lines(Db *db, const Columns *columns, const char *rows, const char *path, int64_t *count,
                  GError **error)
{
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, columns) {
        g_autofree char *value = value_sql(column);
        sql_item(values, ", ", "%s AS \"#%d\"", value, (int)column_index);
    }
    return db_count(db, count, error,
                    "COPY (SELECT %s FROM %s) TO %L"
                    " (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '', NULLSTR '\\N')",
                    values->str, rows, path);
}

json_t *export_lines_columns(const Columns *columns)
{
    json_t *list = json_array();
    FOR_EACH (const Column, column, columns) {
        g_autoptr(Type) type = type_parse(column->type);
        json_array_append_new(list, json_pack("{s:s, s:s, s:i, s:i}", "name", column->name, "type",
                                              value_kind(type) == VALUE_NESTED ? "JSON" : type->name,
                                              "precision", type->precision, "scale", type->scale));
    }
    return list;
}
