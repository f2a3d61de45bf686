/* sql_asset_bind: from what a SELECT gives to what its table stores. */
#include "project/sql_asset.h"

#include "base/limits.h"
#include "duck/statement.h"
#include "sql/explain.h"
#include "sql/select.h"
#include "sql/token.h"
#include "store/state.h"

enum {
    LOCATE_PATIENCE_US = 2 * G_USEC_PER_SEC
};

/* Types that a file for DuckDB 1.4 cannot hold. */
static const struct {
    const char *type;
    const char *hint;
} UNSTORABLE[] = {
    {"tuple",
     "Name its fields, as in {'a': x, 'b': y}, or leave out the parentheses to get several columns."},
    {"variant", "Cast it to JSON."},
    {"timestamptz_ns", "Cast it to TIMESTAMPTZ or TIMESTAMP_NS."},
    {"aggregate_state", "Store the aggregate's result."},
    {"type", "Cast it to VARCHAR."},
    {"struct", "Give the struct a field."},
};

/* Whether it is croft's column or, from a join inside a subquery, DuckDB's name for a second one. */
static bool is_copy_of(const char *name, const char *reserved, const char *source)
{
    size_t length = strlen(reserved);
    if (g_ascii_strncasecmp(name, reserved, length) != 0)
        return false;
    const char *rest = name + length;
    bool numbered = *rest == '_' && g_ascii_isdigit(rest[1]) && !rest[strspn(rest, "_0123456789")];
    return !*rest || (numbered && !token_find(source, name));
}

/* The last item of a select list that ends in the name, or else in a star. */
static bool point_at(Problem *problem, const char *source, const char *name)
{
    const char *named = NULL;
    const char *star = token_first(source).start;
    FOR_EACH_TOKEN (token, source) {
        Token next = token_first(token.end);
        if (next.kind != TOKEN_END && !token_is(next, ", from"))
            continue;
        g_autofree char *word = token_name(token);
        bool ends_a_clause = next.kind == TOKEN_END && token_find(source, "from");
        if (word && !ends_a_clause && g_ascii_strcasecmp(word, name) == 0)
            named = token.start;
        else if (token_is(token, "*"))
            star = token.start;
    }
    return problem_offset(problem, (int)((named ? named : star) - source));
}

/* A bare NULL has no type of its own, and is stored as INTEGER. In a type's text, the label of a field is
 * followed by a space, and a type is not. */
static char *stored_type(const Column *column, GError **error)
{
    g_autoptr(GString) stored = g_string_new(NULL);
    const char *copied = column->type;
    FOR_EACH_TOKEN (token, column->type) {
        if (*token.end == ' ' || (token_is(token, "struct") && *token.end == '('))
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(UNSTORABLE); i++) {
            if (token_is(token, UNSTORABLE[i].type)) {
                fail(error, PROBLEM_SQL_INVALID,
                     "the column `%s` has the type %s, which the warehouse cannot store", column->name,
                     column->type);
                problem_hint(*error, "%s", UNSTORABLE[i].hint);
                return NULL;
            }
        }
        if (g_str_has_prefix(token.start, "\"NULL\"")) {
            g_string_append_len(stored, copied, token.start - copied);
            g_string_append(stored, "INTEGER");
            copied = token.end;
        }
    }
    return g_strconcat(stored->str, copied, NULL);
}

static bool add_column(Columns *columns, const Column *output, GError **error)
{
    if (columns->len == LIMIT_COLUMNS)
        return fail(error, PROBLEM_LIMIT_EXCEEDED, "the SELECT gives more than %d columns", LIMIT_COLUMNS);
    if (columns_find(columns, output->name)) {
        fail(error, PROBLEM_DUPLICATE_OUTPUT_COLUMN, "two output columns are named `%s`", output->name);
        return problem_hint(
            *error, "Rename one with AS. After a join, `USING (…)` or `b.* EXCLUDE (…)` keeps just one.");
    }
    g_autofree char *type = stored_type(output, error);
    if (type)
        columns_add(columns, output->name, type);
    return type != NULL;
}

static bool project_columns(BoundSelect *bound, const char *text, const Columns *outputs, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    FOR_EACH (const Column, output, outputs) {
        if (is_copy_of(output->name, STAMP_COLUMN, text) || is_copy_of(output->name, FILE_COLUMN, text))
            continue;
        if (!add_column(bound->columns, output, error))
            return point_at(*error, text, output->name);
        const char *type = columns_find(bound->columns, output->name)->type;
        if (g_str_equal(type, output->type))
            sql_item(list, ", ", "#%d AS %I", output_index + 1, output->name);
        else
            sql_item(list, ", ", "CAST(#%d AS %s) AS %I", output_index + 1, type, output->name);
    }
    if (!list->len) {
        fail(error, PROBLEM_SQL_INVALID, "the SELECT gives only croft's own columns, which are dropped");
        problem_hint(*error, "To keep one, rename it: `" STAMP_COLUMN " AS loaded_at`.");
        return point_at(*error, text, STAMP_COLUMN);
    }
    /* Each level of a statement takes DuckDB about as long to plan as a small table takes to write. */
    bound->source = columns_equal(bound->columns, outputs)
                        ? sql_format("(%s)", text)
                        : sql_format("(SELECT %s FROM (%s))", list->str, text);
    return true;
}

BoundSelect *sql_asset_bind_select(const Asset *asset, Db *db, GError **error)
{
    g_autofree char *text = select_text(asset->sql->source);
    bool defined = prelude_run(&asset->sql->prelude, db, error);
    g_autoptr(Columns) outputs = defined ? db_describe(db, text, error) : NULL;
    g_autoptr(BoundSelect) bound = g_new0(BoundSelect, 1);
    bound->columns = columns_new();
    if (defined && !outputs) {
        prelude_locate(&asset->sql->prelude, db, text, *error);
        explain_binding(*error, text);
    }
    if (!outputs || !project_columns(bound, text, outputs, error)) {
        if (problem_is(*error, PROBLEM_QUERY_FAILED) || problem_is(*error, PROBLEM_LIMIT_EXCEEDED))
            problem_fields(*error)->exit = EXIT_INVALID;
        if (problem_fields(*error)->offset < 0)
            problem_offset(*error, (int)(token_first(text).start - text));
        problem_locate(*error, asset->file, asset->sql->source);
        return NULL;
    }
    return g_steal_pointer(&bound);
}

BoundSelect *sql_asset_bind(const Asset *asset, Db *db, GError **error)
{
    g_autoptr(BoundSelect) bound = sql_asset_bind_select(asset, db, error);
    if (bound && !columns_require(bound->columns, STRINGS(asset->key), "the key", error)) {
        problem_at(*error, asset->file, asset->sql->key_line, 0);
        return NULL;
    }
    return g_steal_pointer(&bound);
}

void sql_asset_locate(const Asset *asset, Db *db, Problem *problem)
{
    static const char opening[] = "SELECT max(hash(_row)) FROM (";
    if (!problem_is(problem, PROBLEM_QUERY_FAILED) || problem_fields(problem)->line ||
        problem_fields(problem)->offset < 0)
        return;
    g_autofree char *text = select_text(asset->sql->source);
    g_autoptr(GError) again = NULL;
    db_set_deadline(db, g_get_monotonic_time() + LOCATE_PATIENCE_US);
    db_run(db, &again, "%s%s) AS _row", opening, text);
    db_set_deadline(db, 0);
    if (!problem_is(again, PROBLEM_QUERY_FAILED))
        return;
    problem_offset(problem, problem_fields(again)->offset - (int)strlen(opening));
    problem_locate(problem, asset->file, asset->sql->source);
}

void bound_select_free(BoundSelect *bound)
{
    g_ptr_array_unref(bound->columns);
    g_free(bound->source);
    g_free(bound);
}
