#include "api/query/explain.h"

#include "project/placement.h"
#include "sql/explain.h"
#include "sql/place.h"

static void explain_unknown_table(const QueryContext *query, Problem *problem)
{
    const char *given = json_get_text(problem_fields(problem)->details, "name");
    if (!given)
        return;
    g_autofree char *name = g_ascii_strdown(given, -1);
    g_autoptr(GError) ignored = NULL;
    g_autoptr(States) states = warehouse_peek(query->warehouse, &ignored);
    g_auto(GStrv) remembered = states ? sorted_keys(states) : NULL;
    g_auto(GStrv) known = strings_copy(NULL);
    FOR_EACH_STRING (table, remembered)
        if (states_built(states, table))
            strings_add(&known, table);
    bool built = strings_contain(STRINGS(known), name);
    FOR_EACH (const Asset, asset, query->assets)
        strings_add(&known, asset->name);
    const TableState *state = built ? states_built(states, name) : NULL;
    if (built && !state->remote)
        return;

    /* DuckDB would offer its own catalog's views. */
    json_object_del(problem_fields(problem)->details, "duckdb");
    json_object_del(problem_fields(problem)->details, "candidates");
    const char *copied = NULL;
    FOR_EACH (const Asset, asset, query->assets)
        if (asset->kind == ASSET_PUBLISH && g_str_equal(asset->name, name))
            copied = asset->inputs[0];
    if (built) {
        problem_reword(problem, "the table `%s` is in the engine `%s`", name, state_engine(state));
        problem_hint(problem,
                     "Ask the cluster, in its own SQL: `croft query --engine %s \"SELECT * FROM %s\"`.",
                     state_engine(state), name);
    } else if (copied) {
        problem_reword(problem, "`%s` is a publish, and has no table", name);
        problem_hint(problem, "Query its input, `%s`.", copied);
    } else if (strings_contain(STRINGS(known), name)) {
        problem_reword(problem, "the asset `%s` has not been built", name);
        problem_hint(problem,
                     "Build it with `croft run %s`, or try it with `croft preview %s` and --preview.", name,
                     name);
    } else {
        problem_reword(problem, "there is no table `%s`", given);
        problem_hint(problem, "`croft status` lists the project's tables.");
        problem_suggest(problem, name, STRINGS(known));
    }
}

/* A lone word is a name that was given in place of SQL. */
static void explain_lone_word(const QueryContext *query, Problem *problem)
{
    const char *word = query->sql;
    if (g_regex_match_simple("^[\\w./-]+\\.sql\\z", word, 0, 0))
        problem_hint(problem, "To run the SQL in a file, write `croft query - < %s`.", word);
    FOR_EACH (const Asset, asset, query->assets)
        if (g_str_equal(asset->name, word))
            problem_hint(problem, "To see the table, write `croft query \"FROM %s\"`.", word);
}

static void explain_parameters(const QueryContext *query, Problem *problem)
{
    bool gap = g_str_has_prefix(problem->message, "Parameter argument/count mismatch");
    if (gap)
        problem_reword(problem, "the SQL's parameters are not numbered from $1 without a gap");
    if (gap || g_str_has_prefix(problem->message, "the SQL takes "))
        problem_hint(problem,
                     query->served
                         ? "Give `params` one value for each of $1, $2 and so on."
                         : "Give --param once for each of $1, $2 and so on. In a shell, put single quotes "
                           "around such SQL.");
    if (query->has_params && strstr(problem->message, "STRING_LITERAL"))
        problem_hint(problem, "A parameter is text. Cast it, as in `$1::DATE` or `$1::INTEGER`.");
}

void query_explain(const QueryContext *query, Problem *problem)
{
    explain_binding(problem, query->sql);
    if (!query->served)
        explain_lone_word(query, problem);
    if (query->served && problem_is(problem, PROBLEM_QUERY_PATH_DENIED)) {
        problem_reword(problem, "a served query reads tables, and no files");
        problem_hint(problem, "Load the file with an ingest (`croft new file NAME`), and read its table.");
    }
    if (problem_is(problem, PROBLEM_UNKNOWN_TABLE))
        explain_unknown_table(query, problem);
    if (problem_is(problem, PROBLEM_INTERRUPTED))
        problem_hint(problem, "A query changes nothing, so nothing needs undoing.");
    explain_parameters(query, problem);
    if (problem_is(problem, PROBLEM_IO_ERROR) && g_str_has_prefix(problem->message, "No files found"))
        problem_recode(problem, PROBLEM_FILE_NOT_FOUND);
    if (problem_is(problem, PROBLEM_QUERY_FAILED) || problem_is(problem, PROBLEM_FILE_NOT_FOUND))
        problem_fields(problem)->exit = EXIT_INVALID;
    problem_locate(problem, NULL, query->sql);
}
