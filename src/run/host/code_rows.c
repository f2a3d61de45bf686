#include "run/host/code_rows.h"

#include "duck/json_sql.h"
#include "duck/type.h"
#include "run/host/blocks.h"
#include "store/state.h"

enum {
    DIGITS_OF_A_DOUBLE = 15,
    DEEPEST_LAMBDA = 6,
};

/* In `sql`, @ stands for a value, and the result is what travels for it. */
typedef struct {
    const char *type;
    const char *form;
    WireType wire_type;
    const char *sql;
} Encoding;

#define ISO(time, fraction) "coalesce(strftime(" time ", '%Y-%m-%dT%H:%M:%S." fraction "'), @::VARCHAR)"

static const Encoding encodings[] = {
    {"BOOLEAN", "plain", WIRE_BOOLEAN, "@"},
    {"TINYINT", "plain", WIRE_INTEGER, "@::BIGINT"},
    {"SMALLINT", "plain", WIRE_INTEGER, "@::BIGINT"},
    {"INTEGER", "plain", WIRE_INTEGER, "@::BIGINT"},
    {"UTINYINT", "plain", WIRE_INTEGER, "@::BIGINT"},
    {"USMALLINT", "plain", WIRE_INTEGER, "@::BIGINT"},
    {"UINTEGER", "plain", WIRE_INTEGER, "@::BIGINT"},
    {"BIGINT", "integer", WIRE_INTEGER, "@"},
    {"UBIGINT", "integer", WIRE_TEXT, "@::VARCHAR"},
    {"HUGEINT", "bigint", WIRE_TEXT, "@::VARCHAR"},
    {"UHUGEINT", "bigint", WIRE_TEXT, "@::VARCHAR"},
    {"BIGNUM", "bigint", WIRE_TEXT, "@::VARCHAR"},
    {"FLOAT", "float", WIRE_DOUBLE, "@::DOUBLE"},
    {"DOUBLE", "float", WIRE_DOUBLE, "@"},
    {"DECIMAL", "plain", WIRE_TEXT, "regexp_replace(@::VARCHAR, '^(-?)[.]', '\\10.')"},
    {"TIMESTAMP", "plain", WIRE_TEXT, ISO("@", "%f")},
    {"TIMESTAMP_S", "plain", WIRE_TEXT, ISO("@::TIMESTAMP", "%f")},
    {"TIMESTAMP_MS", "plain", WIRE_TEXT, ISO("@::TIMESTAMP", "%f")},
    {"TIMESTAMP_NS", "plain", WIRE_TEXT, ISO("@", "%n")},
    {"TIMESTAMP WITH TIME ZONE", "plain", WIRE_TEXT, ISO("make_timestamp(epoch_us(@))", "%fZ")},
    {"BLOB", "bytes", WIRE_TEXT, "base64(@)"},
    {"JSON", "json", WIRE_TEXT, "@::VARCHAR"},
    {"VARIANT", "json", WIRE_TEXT, "@::JSON::VARCHAR"},
};

static const Encoding *encoding_of(const Type *scalar)
{
    static const Encoding narrow_decimal = {"DECIMAL", "plain", WIRE_DOUBLE, "@::DOUBLE"};
    static const Encoding any_other = {NULL, "plain", WIRE_TEXT, "@::VARCHAR"};
    if (g_str_equal(scalar->name, "DECIMAL") && scalar->precision <= DIGITS_OF_A_DOUBLE)
        return &narrow_decimal;
    for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++)
        if (g_str_equal(scalar->name, encodings[i].type))
            return &encodings[i];
    return &any_other;
}

static json_t *form_of(const Type *type)
{
    if (type->shape == TYPE_SCALAR)
        return json_string(encoding_of(type)->form);
    if (type->shape == TYPE_LIST || type->shape == TYPE_MAP)
        return json_pack("{s:o}", "every", form_of(type->members->pdata[type->members->len - 1]));
    json_t *members = json_array();
    FOR_EACH (const Type, member, type->members) {
        json_t *name = member->label ? json_text(member->label) : json_sprintf("%u", member_index);
        json_array_append_new(members, json_pack("[o, o]", name, form_of(member)));
    }
    return json_pack("{s:o}", "members", members);
}

static char *fill_in(const char *sql, const char *value)
{
    g_auto(GStrv) pieces = g_strsplit(sql, "@", -1);
    return g_strjoinv(value, pieces);
}

/* What JSON.parse would round or refuse goes in quotes. The range of an integer is tested by a division,
 * because DuckDB takes seconds to plan a thousand comparisons. */
static char *scalar_sql(const Type *type, const char *value)
{
    static const char *const as_json[] = {
        [WIRE_BOOLEAN] = "@::VARCHAR",
        [WIRE_INTEGER] = "if(@ // 9007199254740993 = 0, @::VARCHAR, '\"' || @ || '\"')",
        [WIRE_DOUBLE] = "if(isfinite(@), @::VARCHAR, '\"' || @ || '\"')",
        [WIRE_TEXT] = "to_json(@)::VARCHAR",
    };
    const Encoding *encoding = encoding_of(type);
    g_autofree char *encoded = fill_in(encoding->sql, value);
    return fill_in(as_json[encoding->wire_type], encoded);
}

static int lambda_depth(const Type *type)
{
    int deepest = 0;
    FOR_EACH (const Type, member, type->members) {
        int depth = lambda_depth(member);
        deepest = MAX(deepest, depth);
    }
    return deepest + (type->shape == TYPE_LIST || type->shape == TYPE_MAP);
}

/* Appends what travels for the column to `cells`, and returns its form. A nested value travels as JSON text.
 * DuckDB needs twice the time and memory to bind each further lambda inside another, so it makes its own JSON
 * of lists that are nested deeply. */
static json_t *add_cell(GString *cells, const Column *column, const char *alias, WireType *wire_type)
{
    g_autoptr(Type) type = type_parse(column->type);
    *wire_type = type->shape == TYPE_SCALAR ? encoding_of(type)->wire_type : WIRE_TEXT;
    if (lambda_depth(type) > DEEPEST_LAMBDA) {
        sql_item(cells, ", ", "to_json(%s)::VARCHAR", alias);
        return json_string("json");
    }
    g_autofree char *cell = type->shape == TYPE_SCALAR
                                ? fill_in(encoding_of(type)->sql, alias)
                                : json_sql(type, alias, &(JsonEncoding){.scalar = scalar_sql});
    sql_item(cells, ", ", "%s", cell);
    return type->shape == TYPE_SCALAR ? form_of(type) : json_pack("{s:o}", "parsed", form_of(type));
}

static Rows *stream(Db *db, const char *select, const char *arguments, GError **error)
{
    if (!arguments || !*arguments)
        return db_stream(db, select, NULL, error);
    g_autofree char *execute = g_strconcat("EXECUTE _export", arguments, NULL);
    return db_run(db, error, "PREPARE _export AS %s", select) ? db_stream(db, execute, NULL, error) : NULL;
}

json_t *code_rows_write(Db *db, const CodeRows *source, bool *cut, GError **error)
{
    g_autoptr(json_t) columns = json_array();
    g_autoptr(GString) aliases = g_string_new(NULL);
    g_autoptr(GString) cells = g_string_new(NULL);
    g_autofree WireType *wire_types = g_new(WireType, source->columns->len + 1);
    FOR_EACH (const Column, column, source->columns) {
        g_autofree char *alias = g_strdup_printf("cell%u", column_index);
        sql_item(aliases, ", ", "%s", alias);
        json_t *form = add_cell(cells, column, alias, &wire_types[column_index]);
        json_array_append_new(columns,
                              json_pack("{s:o, s:o}", "name", json_text(column->name), "form", form));
    }
    if (source->stamped) {
        sql_item(aliases, ", ", "stamp");
        sql_item(cells, ", ", "epoch_us(stamp)");
        wire_types[source->columns->len] = WIRE_INTEGER;
        json_array_append_new(columns, json_pack("{s:s, s:s}", "name", STAMP_COLUMN, "form", "stamp"));
    }

    /* One row more than the limit shows whether it cut anything. */
    bool limited = source->limit >= 0 && source->limit < INT64_MAX;
    g_autofree char *limit = limited ? sql_format("LIMIT %D", source->limit + 1) : g_strdup("");
    g_autofree char *select = sql_format("SELECT %s FROM (FROM (%s) %s) AS _rows(%s)", cells->str,
                                         source->select, limit, aliases->str);
    g_autoptr(Rows) rows = stream(db, select, source->arguments, error);
    int64_t count = 0;
    if (!rows || !blocks_write(rows, wire_types, source->path, &count, error))
        return NULL;
    if (limited && count > source->limit) {
        count = source->limit;
        *cut = true;
    }
    return json_pack("{s:o, s:I, s:O}", "path", json_text(source->path), "rows", (json_int_t)count, "columns",
                     columns);
}
