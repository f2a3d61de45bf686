#include "run/transform/condition.h"

#include "project/code_asset.h"
#include "sql/condition.h"
#include "sql/select.h"

static GStrv fitting_inputs(Session *session, const Asset *asset, const char *flag, const char *sql,
                            GError **error)
{
    g_auto(GStrv) fitting = strings_copy(NULL);
    g_autoptr(GError) first_problem = NULL;
    FOR_EACH_STRING (input, asset->inputs) {
        if (asset->incremental && !code_may_follow(asset->code, input))
            continue;
        g_autoptr(GError) problem = NULL;
        g_autofree char *table = session_table(session, input);
        if (condition_bind(session->db, sql, table, input, flag, &problem))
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
    condition_blame(*error, flag);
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
