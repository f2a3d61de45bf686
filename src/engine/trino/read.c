/* Rows that come down: the worker writes what the protocol gives to a file, and DuckDB makes values of that.
 */
#include "engine/trino/diff.h"
#include "engine/trino/scope.h"
#include "engine/trino/tokens.h"
#include "engine/trino/types.h"
#include "engine/trino/values.h"

enum {
    LEAST_BUFFER_BYTES = 1 << 20
};

void engine_rows_clear(EngineRows *rows)
{
    g_clear_pointer(&rows->relation, g_free);
}

static bool download(Engine *engine, const char *sql, int64_t limit, EngineRows *rows, GError **error)
{
    g_autoptr(json_t) result =
        trino_request(engine, &(TrinoRequest){sql, .to_file = true, .limit = limit}, error);
    if (!result)
        return false;
    const json_t *outputs = json_object_get(result, "columns");
    g_autoptr(GString) values = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        const char *name = json_get_text(json_array_get(outputs, i), "name");
        g_autofree char *spelt =
            trino_read_type(json_object_get(json_array_get(outputs, i), "typeSignature"));
        g_autoptr(Type) type = type_parse(spelt);
        g_autofree char *json = g_strdup_printf("_cells[%zu]", i + 1);
        g_autofree char *value = value_from_protocol(type, json, name);
        sql_item(values, ", ", "(%s)::%s AS %I", value, spelt, name);
    }
    *rows = (EngineRows){
        .relation =
            sql_format("(SELECT %s FROM (SELECT json::JSON[] AS _cells FROM"
                       " read_ndjson_objects(%L, hive_partitioning = false, maximum_object_size = %D)))",
                       values->str, json_get_text(result, "path"),
                       json_get_int(result, "longestLine") + LEAST_BUFFER_BYTES),
        .count = json_get_int(result, "count"),
        .more = json_get_bool(result, "more"),
    };
    return true;
}

static bool require_read_only(const char *text, GError **error)
{
    Token first = trino_token(text);
    bool explains = token_is(first, "explain") && !token_is(trino_token(first.end), "analyze");
    Token last = first;
    for (Token token = first; token.kind != TOKEN_END; token = trino_token(token.end)) {
        if (token_is(last, ";") && !token_is(token, ";"))
            return fail(error, PROBLEM_QUERY_NOT_SELECT, "the text holds more than one statement");
        last = token;
    }
    if (explains || token_is(first, "select with values table ( show describe desc"))
        return true;
    fail(error, PROBLEM_QUERY_NOT_SELECT, "an engine is asked with one SELECT, SHOW, DESCRIBE or EXPLAIN");
    return token_is(first, "from") &&
           problem_hint(*error, "In Trino's SQL, SELECT comes first: `SELECT * FROM …`.");
}

static char *arguments_sql(const json_t *params)
{
    GString *sql = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(params); i++) {
        const json_t *param = json_array_get(params, i);
        g_autofree char *printed = json_print_brief(param);
        if (json_is_string(param))
            sql_item(sql, ", ", "%L", json_string_value(param));
        else
            sql_item(sql, ", ", "%s", printed);
    }
    return g_string_free(sql, FALSE);
}

bool engine_query(Engine *engine, const char *text, const json_t *params, int64_t limit, EngineRows *rows,
                  GError **error)
{
    g_autofree char *statement = trino_statement(text), *arguments = arguments_sql(params);
    if (!require_read_only(text, error))
        return false;
    if (!*arguments)
        return download(engine, statement, limit, rows, error) || locate_in_text(*error, 1, text);
    if (!trino_run(engine, error, "PREPARE asked FROM\n%s", statement))
        return locate_in_text(*error, 2, text);
    /* What is executed is Trino's own rendering of the text, with other lines. */
    g_autofree char *execute = sql_format("EXECUTE asked USING %s", arguments);
    return download(engine, execute, limit, rows, error) || problem_at(*error, NULL, 0, 0);
}

bool engine_read(Engine *engine, const EngineTable *table, int64_t limit, EngineRows *rows, GError **error)
{
    g_auto(GStrv) names = columns_names(table->columns);
    g_autofree char *name = trino_table(engine, table->name);
    g_autofree char *sql = sql_format("SELECT %N FROM %s LIMIT %D", names, name, limit + 1);
    return download(engine, sql, limit, rows, error);
}

/* The columns of a diff under their own names. */
static char *named_values(const Columns *columns)
{
    GString *values = g_string_new(NULL);
    FOR_EACH (const Column, column, columns)
        sql_item(values, ", ", "c%d AS %I", (int)column_index, column->name);
    return g_string_free(values, FALSE);
}

bool engine_read_changes(Engine *engine, const EngineTable *table, const char *version, int64_t limit,
                         EngineRows *rows, GError **error)
{
    g_autofree char *name = trino_table(engine, table->name);
    g_autofree char *old = sql_format("%s FOR VERSION AS OF %D", name, g_ascii_strtoll(version, NULL, 10));
    g_autofree char *changes = diff_sql(engine, &(TrinoDiff){table, old, .old_columns = table->columns});
    g_autofree char *values = named_values(table->columns);
    int64_t most = 0;
    if (!trino_count(engine, &most, error, "SELECT (SELECT count(*) FROM %s) + (SELECT count(*) FROM %s)",
                     name, old) ||
        (most > limit &&
         !trino_count(engine, &most, error, "SELECT count(*) FROM %s WHERE change <> 'kept'", changes)))
        return false;
    if (most > limit) {
        *rows = (EngineRows){.count = most, .more = true};
        return true;
    }
    g_autofree char *sql = sql_format(
        "SELECT %s, change = 'removed' AS " GONE_COLUMN "\nFROM %s WHERE change <> 'kept'", values, changes);
    return download(engine, sql, limit, rows, error);
}

/* Returns a SELECT for DuckDB, of `shown` from some rows of one kind of change. */
static char *sample(Engine *engine, const char *changes, const char *change, const char *shown, int count,
                    GError **error)
{
    g_auto(EngineRows) rows = {0};
    g_autofree char *sql = sql_format("SELECT *\nFROM %s WHERE change = %L LIMIT %d", changes, change, count);
    return download(engine, sql, count, &rows, error) ? sql_format("SELECT %s FROM %s", shown, rows.relation)
                                                      : NULL;
}

/* `counts` has the three kinds of change, and then the changed rows for each column. */
static char *changed_values(const EngineTable *table, const json_t *counts)
{
    GString *values = g_string_new(NULL);
    FOR_EACH (const Column, column, table->columns) {
        int at = (int)column_index;
        bool in_key = false;
        FOR_EACH_STRING (name, table->key)
            in_key |= columns_find(table->columns, name) == column;
        if (in_key)
            sql_item(values, ", ", "c%d AS %I", at, column->name);
        else if (trino_int(counts, 3 + column_index))
            sql_item(values, ", ",
                     "CASE WHEN c%d IS DISTINCT FROM o%d THEN"
                     " coalesce(o%d::VARCHAR, 'NULL') || ' -> ' || coalesce(c%d::VARCHAR, 'NULL') END AS %I",
                     at, at, at, at, column->name);
    }
    return g_string_free(values, FALSE);
}

static json_t *count_changes(Engine *engine, const TrinoDiff *diff, const char *changes, GError **error)
{
    g_autoptr(GString) counts = g_string_new(NULL);
    for (guint i = 0; strings_count(diff->table->key) && i < diff->table->columns->len; i++) {
        g_autofree char *new_value = g_strdup_printf("c%u", i), *old_value = g_strdup_printf("o%u", i);
        g_autofree char *differs = diff_differs(diff, i, new_value, old_value);
        sql_append(counts, ", count_if(change = 'changed' AND %s)", differs);
    }
    g_autoptr(json_t) rows = trino_rows(
        engine, error,
        "SELECT count_if(change = 'added'), count_if(change = 'removed'), count_if(change = 'changed')%s\nFROM %s",
        counts->str, changes);
    return json_incref(json_array_get(rows, 0));
}

bool engine_compare(Engine *engine, const EngineTable *table, const EngineTable *live, bool float_tolerance,
                    int sample_rows, Comparison *comparison, GError **error)
{
    g_autofree char *name = trino_table(engine, (live ? live : table)->name);
    g_autofree char *old = sql_format(live ? "%s" : "(SELECT * FROM %s LIMIT 0)", name);
    TrinoDiff diff = {table, old, (live ? live : table)->columns, float_tolerance};
    g_autofree char *changes = diff_sql(engine, &diff), *values = named_values(table->columns);
    g_autoptr(json_t) counts = count_changes(engine, &diff, changes, error);
    g_autofree char *changed = changed_values(table, counts);
    *comparison = (Comparison){trino_int(counts, 0), trino_int(counts, 1), .changed = trino_int(counts, 2)};
    return counts &&
           (!comparison->added ||
            (comparison->added_rows = sample(engine, changes, "added", values, sample_rows, error))) &&
           (!comparison->removed ||
            (comparison->removed_rows = sample(engine, changes, "removed", values, sample_rows, error))) &&
           (!comparison->changed ||
            (comparison->changed_rows = sample(engine, changes, "changed", changed, sample_rows, error)));
}
