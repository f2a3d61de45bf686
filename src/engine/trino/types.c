#include "engine/trino/types.h"

enum {
    STORED_TIME_DIGITS = 6
};

/* Read from either side, the first match counts. */
static const struct {
    const char *duckdb, *signature, *trino;
} SCALARS[] = {
    {"BOOLEAN", "boolean", "boolean"},
    {"INTEGER", "integer", "integer"},
    {"BIGINT", "bigint", "bigint"},
    {"FLOAT", "real", "real"},
    {"DOUBLE", "double", "double"},
    {"VARCHAR", "varchar", "varchar"},
    {"BLOB", "varbinary", "varbinary"},
    {"UUID", "uuid", "uuid"},
    {"DATE", "date", "date"},
    {"TIME", "time", "time(6)"},
    {"TIMESTAMP", "timestamp", "timestamp(6)"},
    {"TIMESTAMP WITH TIME ZONE", "timestamp with time zone", "timestamp(6) with time zone"},

    /* Trino's that widen. A bare NULL is stored as it is in a local table. */
    {"INTEGER", "tinyint", NULL},
    {"INTEGER", "smallint", NULL},
    {"INTEGER", "unknown", NULL},
    {"VARCHAR", "char", NULL},

    /* DuckDB's that widen. For the last three, that depends on the value: see values.c. */
    {"TINYINT", NULL, "integer"},
    {"SMALLINT", NULL, "integer"},
    {"UTINYINT", NULL, "integer"},
    {"USMALLINT", NULL, "integer"},
    {"UINTEGER", NULL, "bigint"},
    {"UBIGINT", NULL, "decimal(20,0)"},
    {"JSON", NULL, "varchar"},
    {"ENUM", NULL, "varchar"},
    {"TIMESTAMP_S", NULL, "timestamp(6)"},
    {"TIMESTAMP_MS", NULL, "timestamp(6)"},
    {"TIMESTAMP_NS", NULL, "timestamp(6)"},
    {"HUGEINT", NULL, "decimal(38,0)"},
    {"UHUGEINT", NULL, "decimal(38,0)"},
};

static const json_t *argument(const json_t *signature, size_t index)
{
    return json_object_get(json_array_get(json_object_get(signature, "arguments"), index), "value");
}

static int number_argument(const json_t *signature, size_t index)
{
    const char *digits = json_string_value(argument(signature, index));
    return digits ? (int)g_ascii_strtoll(digits, NULL, 10) : 0;
}

static char *duckdb_type(const json_t *signature, bool lenient);

static char *duckdb_struct(const json_t *signature, bool lenient)
{
    g_autoptr(GString) fields = g_string_new(NULL);
    g_autoptr(Columns) named = columns_new();
    for (size_t i = 0; argument(signature, i); i++) {
        const char *name = json_get_text(json_object_get(argument(signature, i), "fieldName"), "name");
        g_autofree char *type =
            duckdb_type(json_object_get(argument(signature, i), "typeSignature"), lenient);
        name = name && columns_find(named, name) ? NULL : name;
        g_autofree char *numbered = g_strdup_printf("field%zu", i);
        if (!type || (!name && !lenient))
            return NULL;
        columns_add(named, name ? name : numbered, type);
        sql_item(fields, ", ", "%I %s", name ? name : numbered, type);
    }
    return sql_format("STRUCT(%s)", fields->str);
}

static bool is_nested(const json_t *signature)
{
    return strings_contain(WORDS("array", "map", "row"), json_get_text(signature, "rawType"));
}

/* The protocol gives a map's keys as text, from which a nested one cannot be had back. */
static char *duckdb_map(const json_t *signature, bool lenient)
{
    g_autofree char *key = !is_nested(argument(signature, 0)) ? duckdb_type(argument(signature, 0), lenient)
                           : lenient                          ? g_strdup("VARCHAR")
                                                              : NULL;
    g_autofree char *value = duckdb_type(argument(signature, 1), lenient);
    return key && value ? sql_format("MAP(%s, %s)", key, value) : NULL;
}

static char *duckdb_type(const json_t *signature, bool lenient)
{
    const char *name = json_get_text(signature, "rawType");
    if (g_str_equal(name, "row"))
        return duckdb_struct(signature, lenient);
    if (g_str_equal(name, "map"))
        return duckdb_map(signature, lenient);
    if (g_str_equal(name, "array")) {
        g_autofree char *element = duckdb_type(argument(signature, 0), lenient);
        return element ? g_strconcat(element, "[]", NULL) : NULL;
    }
    if (g_str_equal(name, "decimal"))
        return sql_format("DECIMAL(%d,%d)", number_argument(signature, 0), number_argument(signature, 1));
    bool too_fine = g_str_has_prefix(name, "time") && number_argument(signature, 0) > STORED_TIME_DIGITS;
    for (size_t i = 0; i < G_N_ELEMENTS(SCALARS) && !too_fine; i++)
        if (g_strcmp0(SCALARS[i].signature, name) == 0)
            return g_strdup(SCALARS[i].duckdb);
    return lenient ? g_strdup(g_str_equal(name, "json") ? "JSON" : "VARCHAR") : NULL;
}

char *trino_stored_type(const json_t *signature)
{
    return duckdb_type(signature, false);
}

char *trino_read_type(const json_t *signature)
{
    return duckdb_type(signature, true);
}

char *trino_type(const Type *type)
{
    if (type->shape == TYPE_SCALAR) {
        for (size_t i = 0; i < G_N_ELEMENTS(SCALARS); i++)
            if (g_str_equal(SCALARS[i].duckdb, type->name))
                return g_strdup(SCALARS[i].trino);
        return g_str_equal(type->name, "DECIMAL") ? sql_format("decimal(%d,%d)", type->precision, type->scale)
                                                  : NULL;
    }
    g_autoptr(GString) members = g_string_new(NULL);
    FOR_EACH (const Type, member, type->members) {
        g_autofree char *name = trino_type(member);
        if (!name || type->shape == TYPE_UNION || type->shape == TYPE_TUPLE)
            return NULL;
        if (member->label)
            sql_item(members, ", ", "%I %s", member->label, name);
        else
            sql_item(members, ", ", "%s", name);
    }
    return sql_format("%s(%s)",
                      type->shape == TYPE_LIST  ? "array"
                      : type->shape == TYPE_MAP ? "map"
                                                : "row",
                      members->str);
}

char *trino_column_type(const Column *column, GError **error)
{
    g_autoptr(Type) type = type_parse(column->type);
    char *name = trino_type(type);
    if (name)
        return name;
    fail(error, PROBLEM_ENGINE_VALUE_UNFIT, "the column `%s` is of the type %s, which Iceberg cannot store",
         column->name, column->type);
    problem_detail(*error, "column", json_text(column->name));
    return NULL;
}
