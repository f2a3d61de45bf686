#include "run/transform/condition.h"

#include "project/code_asset.h"
#include "sql/select.h"

/* DuckDB takes any number but 0 for true, so that `--redo 17`, meant as one id, would pay for every row. */
static bool bind_to(Session *session, const char *input, const char *flag, const char *sql, GError **error)
{
    g_autofree char *table = session_table(session, input);
    g_autofree char *select = sql_format("SELECT (%s) FROM %s AS %I WHERE (%s)", sql, table, input, sql);
    g_autoptr(Columns) columns = db_describe(session->db, select, error);
    if (!columns)
        return false;
    const Column *result = columns->pdata[0];
    if (g_str_equal(result->type, "BOOLEAN"))
        return true;
    fail(error, PROBLEM_USAGE_ERROR, "the condition gives %s, not true or false", result->type);
    return problem_hint(*error, "Compare a column of `%s` with something, as in %s \"id = 17\".", input,
                        flag);
}

static GStrv fitting_inputs(Session *session, const Asset *asset, const char *flag, const char *sql,
                            GError **error)
{
    g_auto(GStrv) fitting = strings_copy(NULL);
    g_autoptr(GError) first_problem = NULL;
    FOR_EACH_STRING (input, asset->inputs) {
        if (asset->incremental && !code_may_follow(asset->code, input))
            continue;
        g_autoptr(GError) problem = NULL;
        if (bind_to(session, input, flag, sql, &problem))
            strings_add(&fitting, input);
        else if (!first_problem)
            first_problem = g_steal_pointer(&problem);
    }
    if (fitting[0])
        return g_steal_pointer(&fitting);
    if (first_problem)
        g_propagate_error(error, g_steal_pointer(&first_problem));
    else
        fail(error, PROBLEM_USAGE_ERROR, "`%s` reads no input with newRows()", asset->name);
    return NULL;
}

RowCondition *row_condition_new(Session *session, const Library *library, const Asset *asset,
                                const char *flag, const char *text, GError **error)
{
    g_autoptr(Select) parsed = select_parse_condition(session->db, library, text, error);
    GStrv inputs = parsed && prelude_run(&parsed->prelude, session->db, error)
                       ? fitting_inputs(session, asset, flag, parsed->text, error)
                       : NULL;
    if (inputs)
        return g_memdup2(&(RowCondition){g_strdup(parsed->text), inputs}, sizeof(RowCondition));
    problem_fields(*error)->exit = EXIT_INVALID;
    problem_fields(*error)->offset = -1;
    problem_reword(*error, "%s: %s", flag, (*error)->message);
    return NULL;
}

void row_condition_free(RowCondition *condition)
{
    g_free(condition->sql);
    g_strfreev(condition->inputs);
    g_free(condition);
}

const char *row_condition_for(const RowCondition *condition, const char *input)
{
    return condition && strings_contain(STRINGS(condition->inputs), input) ? condition->sql : NULL;
}
