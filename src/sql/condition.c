#include "sql/condition.h"

#include "duck/columns.h"
#include "duck/quote.h"
#include "duck/statement.h"

/* DuckDB takes any number but 0 for true, so that `17`, meant as one id, would match every row. */
bool condition_bind(Db *db, const char *sql, const char *relation, const char *table, const char *option,
                    GError **error)
{
    g_autofree char *select = sql_format("SELECT (%s) FROM %s AS %I WHERE (%s)", sql, relation, table, sql);
    g_autoptr(Columns) columns = db_describe(db, select, error);
    if (!columns)
        return false;
    const Column *result = columns->pdata[0];
    if (g_str_equal(result->type, "BOOLEAN"))
        return true;
    fail(error, PROBLEM_USAGE_ERROR, "the condition gives %s, not true or false", result->type);
    return problem_hint(*error, "Compare a column of `%s` with something, as in %s \"id = 17\".", table,
                        option);
}

bool condition_blame(Problem *problem, const char *option)
{
    problem_fields(problem)->offset = -1;
    return problem_reword(problem, "%s: %s", option, problem->message);
}
