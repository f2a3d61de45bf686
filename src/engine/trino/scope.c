#include "engine/trino/scope.h"

#include "engine/trino/tokens.h"
#include "engine/trino/types.h"
#include "sql/place.h"

static bool append_shape(GString *list, const char *name, const Columns *columns, GError **error)
{
    g_autoptr(GString) values = g_string_new(NULL);
    FOR_EACH (const Column, column, columns) {
        g_autofree char *type = trino_column_type(column, error);
        if (!type)
            return problem_reword(*error, "`%s` cannot be copied to the engine: %s", name, (*error)->message);
        sql_append(values, "CAST(NULL AS %s) AS %I, ", type, column->name);
    }
    sql_item(list, ", ", "%I AS (SELECT %sCAST(NULL AS timestamp(6) with time zone) AS " STAMP_COLUMN ")",
             name, values->str);
    return true;
}

char *scope_sql(const Engine *engine, const EngineScope *scope, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    g_auto(GStrv) moved = scope->tables ? sorted_keys(scope->tables) : NULL;
    FOR_EACH_STRING (name, moved) {
        g_autofree char *table = trino_table(engine, g_hash_table_lookup(scope->tables, name));
        sql_item(list, ", ", "%I AS (SELECT * FROM %s)", name, table);
    }
    g_auto(GStrv) empty = scope->shapes ? sorted_keys(scope->shapes) : NULL;
    FOR_EACH_STRING (name, empty)
        if (!append_shape(list, name, g_hash_table_lookup(scope->shapes, name), error))
            return NULL;
    return list->len ? sql_format("WITH %s ", list->str) : g_strdup("");
}

int next_line(const char *sql)
{
    return place_of(sql, strlen(sql)).line;
}

bool locate_in_text(Problem *problem, int text_line, const char *text)
{
    ProblemFields *fields = problem_fields(problem);
    if (!json_get_text(fields->details, "trino") || problem_is(problem, PROBLEM_ENGINE_UNAVAILABLE))
        return false;
    Place place = {fields->line - text_line + 1, fields->column};
    g_autofree char *written = g_strchomp(g_strdup(text));
    Place end = place_of(written, strlen(written));
    if (place.line < 1)
        place = place_of(text, (size_t)(trino_token(text).start - text));
    else if (place.line > end.line)
        place = end;
    return problem_at(problem, NULL, place.line, place.column);
}
