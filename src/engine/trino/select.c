/* From what a SELECT gives to what its table stores. */
#include "base/limits.h"
#include "engine/trino/scope.h"
#include "engine/trino/tokens.h"
#include "engine/trino/types.h"
#include "sql/place.h"

/* Under LIMIT 0 the planner drops the whole query, once it has been analysed. */
static json_t *describe(Engine *engine, const char *opening, const char *text, GError **error)
{
    g_autofree char *sql = sql_format("%s%s) LIMIT 0", opening, text);
    g_autoptr(json_t) result = trino_request(engine, &(TrinoRequest){.sql = sql}, error);
    return json_incref(json_object_get(result, "columns"));
}

Columns *engine_columns(Engine *engine, const char *table, GError **error)
{
    Token token = trino_token(table);
    g_auto(GStrv) parts = trino_read_name(&token);
    g_autoptr(GString) name = g_string_new(NULL);
    FOR_EACH_STRING (part, parts)
        sql_item(name, ".", "%I", part);
    g_autoptr(json_t) outputs = describe(engine, "SELECT * FROM (TABLE ", name->str, error);
    Columns *columns = outputs ? columns_new() : NULL;
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        const json_t *output = json_array_get(outputs, i);
        g_autofree char *type = trino_read_type(json_object_get(output, "typeSignature"));
        columns_add(columns, json_get_text(output, "name"), type);
    }
    return columns;
}

static bool refuse_type(const char *name, const json_t *output, GError **error)
{
    fail(error, PROBLEM_ENGINE_VALUE_UNFIT, "the column `%s` is of the type %s, which cannot be stored", name,
         json_get_text(output, "type"));
    problem_detail(*error, "column", json_text(name));
    return problem_hint(*error,
                        "Cast it. Iceberg keeps times to six digits, and has no intervals; a row's fields "
                        "need names of their own, and a map's keys must be plain values.");
}

/* Adds the output to the columns, and to `values` the SQL that gives it from `source`. */
static bool store_output(Columns *columns, GString *values, const json_t *output, const char *source,
                         GError **error)
{
    g_autofree char *name = g_utf8_strdown(json_get_text(output, "name"), -1);
    if (strings_contain(WORDS(STAMP_COLUMN, FILE_COLUMN), name))
        return true;
    if (columns->len == LIMIT_COLUMNS)
        return fail(error, PROBLEM_LIMIT_EXCEEDED, "the SELECT gives more than %d columns", LIMIT_COLUMNS);
    if (columns_find(columns, name))
        return fail(error, PROBLEM_DUPLICATE_OUTPUT_COLUMN, "two output columns are named `%s`", name);
    const json_t *signature = json_object_get(output, "typeSignature");
    bool is_json = g_str_equal(json_get_text(signature, "rawType"), "json");
    g_autofree char *type = is_json ? g_strdup("VARCHAR") : trino_stored_type(signature);
    if (!type)
        return refuse_type(name, output, error);
    columns_add(columns, name, type);
    g_autofree char *stored = trino_column_type(columns->pdata[columns->len - 1], error);
    sql_append(values, is_json ? "CAST(json_format(%s) AS %s) AS %I, " : "CAST(%s AS %s) AS %I, ", source,
               stored, name);
    return true;
}

/* Outputs go by position, since a join may give two of one name. */
static bool project_outputs(EngineSelect *select, const char *scope, const json_t *outputs, GError **error)
{
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        g_autofree char *source = g_strdup_printf("c%zu", i);
        sql_item(names, ", ", "%s", source);
        if (!store_output(select->columns, values, json_array_get(outputs, i), source, error))
            return false;
    }
    if (!select->columns->len) {
        fail(error, PROBLEM_SQL_INVALID, "the SELECT gives only croft's own columns, which are dropped");
        return problem_hint(*error, "To keep one, rename it: `" STAMP_COLUMN " AS loaded_at`.");
    }
    g_string_truncate(values, values->len - strlen(", "));
    g_autofree char *opening = sql_format("%sSELECT %s FROM (\n", scope, values->str);
    g_autofree char *statement = trino_statement(select->text);
    select->text_line = next_line(opening);
    select->sql = sql_format("%s%s) AS _select (%s)", opening, statement, names->str);
    return true;
}

static bool explain(Problem *problem, int text_line, const char *text)
{
    const char *name = json_get_text(problem_fields(problem)->details, "trino");
    if (problem_is(problem, PROBLEM_QUERY_FAILED) && trino_refused(problem) &&
        !g_str_equal(name, "PERMISSION_DENIED")) {
        problem_recode(problem, PROBLEM_SQL_INVALID);
        problem_hint(problem, "Correct the SQL, which is Trino's in an asset with `engine`.");
    }
    return locate_in_text(problem, text_line, text);
}

EngineSelect *engine_bind(Engine *engine, const char *text, const EngineScope *scope, GError **error)
{
    g_autofree char *with = scope_sql(engine, scope, error);
    if (!with)
        return NULL;
    g_autofree char *opening = sql_format("%sSELECT * FROM (\n", with);
    g_autofree char *statement = trino_statement(text);
    g_autoptr(json_t) outputs = describe(engine, opening, statement, error);
    if (!outputs) {
        explain(*error, next_line(opening), text);
        return NULL;
    }
    g_autoptr(EngineSelect) select = g_new(EngineSelect, 1);
    *select = (EngineSelect){columns_new(), .text = text};
    if (project_outputs(select, with, outputs, error))
        return g_steal_pointer(&select);
    const char *column = json_get_text(problem_fields(*error)->details, "column");
    const char *named = column ? token_find(text, column) : NULL;
    problem_offset(*error, (int)((named ? named : trino_token(text).start) - text));
    problem_locate(*error, NULL, text);
    return NULL;
}

void engine_select_free(EngineSelect *select)
{
    g_ptr_array_unref(select->columns);
    g_free(select->sql);
    g_free(select);
}

/* OR REPLACE would skip Trino's test that the folder is empty. Where a catalog names folders after tables,
 * that one holds the live table, which was staged under the same name. */
bool engine_stage(Engine *engine, const EngineSelect *select, const char *table, int64_t stamp_us,
                  int64_t *rows, GError **error)
{
    g_autofree char *name = trino_table(engine, table), *stamp = trino_instant(stamp_us);
    g_autofree char *opening = sql_format(
        "CREATE TABLE %s COMMENT %L AS\nSELECT *, %s AS " STAMP_COLUMN " FROM (", name, TABLE_MARK, stamp);
    if (!engine_drop(engine, table, error))
        return problem_at(*error, NULL, 0, 0);
    if (trino_count(engine, rows, error, "%s%s)", opening, select->sql))
        return true;
    if (problem_is(*error, PROBLEM_QUERY_FAILED) && g_str_has_prefix(problem_fields(*error)->hint, "Correct"))
        problem_hint(*error,
                     "Correct the SQL or the values that it reads; try() gives NULL where they would fail.");
    return locate_in_text(*error, next_line(opening) + select->text_line - 1, select->text);
}
