#include "run/export.h"

#include "duck/statement.h"
#include "duck/type.h"

enum {
    DIGITS_OF_A_DOUBLE = 15,
    DEEPEST_LAMBDA = 6,
};

/* In `sql`, @ stands for a value, and the result is its JSON text, or NULL for NULL. */
typedef struct {
    const char *type;
    const char *form;
    const char *sql;
} Encoding;

#define BARE "@::VARCHAR"
#define QUOTED(text) "'\"' || " text " || '\"'"
#define BARE_IF(condition, value) "CASE WHEN " condition " THEN " value "::VARCHAR ELSE " QUOTED(value) " END"
/* A division, because DuckDB takes seconds to plan a thousand comparisons with a range. */
#define INTEGER BARE_IF("@ // 9007199254740993 = 0", "@")
#define FLOAT BARE_IF("isfinite(@)", "@::DOUBLE")
#define ISO(time, fraction) \
    QUOTED("coalesce(strftime(" time ", '%Y-%m-%dT%H:%M:%S." fraction "'), @::VARCHAR)")
#define TEXT "to_json(@::VARCHAR)::VARCHAR"

static const Encoding encodings[] = {
    {"BOOLEAN", "plain", BARE},
    {"TINYINT", "plain", BARE},
    {"SMALLINT", "plain", BARE},
    {"INTEGER", "plain", BARE},
    {"UTINYINT", "plain", BARE},
    {"USMALLINT", "plain", BARE},
    {"UINTEGER", "plain", BARE},
    {"BIGINT", "integer", INTEGER},
    {"UBIGINT", "integer", INTEGER},
    {"HUGEINT", "bigint", QUOTED("@")},
    {"UHUGEINT", "bigint", QUOTED("@")},
    {"BIGNUM", "bigint", QUOTED("@")},
    {"FLOAT", "float", FLOAT},
    {"DOUBLE", "float", FLOAT},
    {"DECIMAL", "plain", QUOTED("regexp_replace(@::VARCHAR, '^(-?)[.]', '\\10.')")},
    {"DATE", "plain", QUOTED("@")},
    {"TIMESTAMP", "plain", ISO("@", "%f")},
    {"TIMESTAMP_S", "plain", ISO("@::TIMESTAMP", "%f")},
    {"TIMESTAMP_MS", "plain", ISO("@::TIMESTAMP", "%f")},
    {"TIMESTAMP_NS", "plain", ISO("@", "%n")},
    {"TIMESTAMP WITH TIME ZONE", "plain", ISO("make_timestamp(epoch_us(@))", "%fZ")},
    {"BLOB", "bytes", QUOTED("base64(@)")},
    {"JSON", "json", TEXT},
    {"VARIANT", "json", "to_json(@::JSON::VARCHAR)::VARCHAR"},
};

static const Encoding *encoding_of(const Type *scalar)
{
    static const Encoding narrow_decimal = {"DECIMAL", "plain", "@::DOUBLE::VARCHAR"};
    static const Encoding any_other = {NULL, "plain", TEXT};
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

/* SQL for the JSON text of `value`, never NULL. `depth` keeps the names of nested lambdas apart. */
static char *json_sql(const Type *type, const char *value, int depth);

static char *scalar_sql(const Type *type, const char *value)
{
    g_auto(GStrv) pieces = g_strsplit(encoding_of(type)->sql, "@", -1);
    return g_strjoinv(value, pieces);
}

static char *list_sql(const Type *type, const char *value, int depth)
{
    g_autofree char *item = g_strdup_printf("item%d", depth);
    g_autofree char *text = json_sql(type->members->pdata[0], item, depth + 1);
    return sql_format("'[' || array_to_string(list_transform(%s, lambda %s: %s), ',') || ']'", value, item,
                      text);
}

/* A map becomes an object, whose field names are its keys as text. */
static char *map_sql(const Type *type, const char *value, int depth)
{
    g_autofree char *item = g_strdup_printf("struct_extract(entry%d, 'value')", depth);
    g_autofree char *text = json_sql(type->members->pdata[1], item, depth + 1);
    return sql_format("'{' || array_to_string(list_transform(map_entries(%s), lambda entry%d: "
                      "to_json(struct_extract(entry%d, 'key')::VARCHAR)::VARCHAR || ':' || %s), ',') || '}'",
                      value, depth, depth, text);
}

static char *field_opening(const Type *member)
{
    g_autoptr(json_t) name = json_text(member->label);
    g_autofree char *quoted = json_print(name);
    return g_strconcat(quoted, ":", NULL);
}

/* A struct becomes an object, and a tuple an array. */
static char *record_sql(const Type *type, const char *value, int depth)
{
    bool named = type->shape == TYPE_STRUCT;
    g_autoptr(GString) fields = g_string_new(NULL);
    FOR_EACH (const Type, member, type->members) {
        g_autofree char *opening = named ? field_opening(member) : NULL;
        g_autofree char *item = sql_format("struct_extract_at(%s, %d)", value, (int)member_index + 1);
        g_autofree char *text = json_sql(member, item, depth);
        sql_item(fields, ", ',', ", "%L, %s", opening, text);
    }
    return sql_format("if(%s IS NULL, NULL, concat(%L, %s, %L))", value, named ? "{" : "[", fields->str,
                      named ? "}" : "]");
}

/* A union becomes an object with one field. */
static char *union_sql(const Type *type, const char *value, int depth)
{
    g_autoptr(GString) cases = g_string_new(NULL);
    FOR_EACH (const Type, member, type->members) {
        g_autofree char *opening = field_opening(member);
        g_autofree char *item = sql_format("union_extract(%s, %L)", value, member->label);
        g_autofree char *text = json_sql(member, item, depth);
        sql_item(cases, " ", "WHEN %L THEN %L || %s", member->label, opening, text);
    }
    return sql_format("'{' || CASE union_tag(%s)::VARCHAR %s END || '}'", value, cases->str);
}

static char *json_sql(const Type *type, const char *value, int depth)
{
    g_autofree char *text = type->shape == TYPE_SCALAR  ? scalar_sql(type, value)
                            : type->shape == TYPE_LIST  ? list_sql(type, value, depth)
                            : type->shape == TYPE_MAP   ? map_sql(type, value, depth)
                            : type->shape == TYPE_UNION ? union_sql(type, value, depth)
                                                        : record_sql(type, value, depth);
    return sql_format("coalesce(%s, 'null')", text);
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

/* Appends the column's JSON text to `cells`, and returns {name, form}. DuckDB needs twice the time and memory
 * to bind each further lambda inside another, so it makes its own JSON of lists that are nested deeply. */
static json_t *add_cell(GString *cells, const Column *column, const char *alias)
{
    g_autoptr(Type) declared = type_parse(column->type);
    g_autoptr(Type) json = lambda_depth(declared) > DEEPEST_LAMBDA ? type_parse("JSON") : NULL;
    const Type *type = json ? json : declared;
    g_autofree char *value = sql_format(json ? "to_json(%s)" : "%s", alias);
    g_autofree char *text = json_sql(type, value, 0);
    sql_item(cells, ", ',', ", "%s", text);
    return json_pack("{s:o, s:o}", "name", json_text(column->name), "form", form_of(type));
}

json_t *export_rows(Db *db, const Export *export, bool *cut, GError **error)
{
    g_autoptr(json_t) columns = json_array();
    g_autoptr(GString) aliases = g_string_new(NULL);
    g_autoptr(GString) cells = g_string_new(NULL);
    FOR_EACH (const Column, column, export->columns) {
        g_autofree char *alias = g_strdup_printf("cell%u", column_index);
        sql_item(aliases, ", ", "%s", alias);
        json_array_append_new(columns, add_cell(cells, column, alias));
    }

    /* One row more than the limit shows whether it cut anything. */
    bool limited = export->limit >= 0 && export->limit < INT64_MAX;
    g_autofree char *limit = limited ? sql_format("LIMIT %D", export->limit + 1) : g_strdup("");
    int64_t rows = 0;
    /* The quote is empty, so forcing it only spares DuckDB a search of each line for a reason to quote. */
    if (!db_run(db, error,
                "PREPARE _export AS COPY (SELECT concat('[', %s, ']') FROM (FROM (%s) %s) AS _rows(%s))"
                " TO %L (FORMAT csv, HEADER false, QUOTE '', ESCAPE '', FORCE_QUOTE *, USE_TMP_FILE false)",
                cells->str, export->select, limit, aliases->str, export->path) ||
        !db_count(db, &rows, error, "EXECUTE _export%s", export->arguments ? export->arguments : ""))
        return NULL;
    if (limited && rows > export->limit) {
        rows = export->limit;
        *cut = true;
    }
    return json_pack("{s:o, s:I, s:O}", "path", json_text(export->path), "rows", (json_int_t)rows, "columns",
                     columns);
}
