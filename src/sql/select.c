#include "sql/select.h"

#include "base/limits.h"
#include "sql/place.h"
#include "sql/stamps.h"
#include "sql/syntax.h"
#include "sql/token.h"
#include "sql/tree.h"

#define CONDITION_OPENING "SELECT ("

char *select_text(const char *sql)
{
    char *text = g_strconcat(sql, "\n", NULL);
    for (Token token = {.end = sql}; token.kind != TOKEN_END || !token.start;) {
        const char *gap = token.end;
        token = token_scan(gap);
        /* DuckDB would shorten a wide space, and so shift the offsets after it. */
        for (const char *at = gap; at < token.start; at++)
            if (*at & 0x80)
                text[at - sql] = ' ';
        if (token_is(token, ";"))
            text[token.start - sql] = ' ';
    }
    return text;
}

static bool fail_at(Problem *problem, const char *sql, Token token)
{
    return problem_offset(problem, (int)(token.start - sql));
}

static int depth_step(Token token)
{
    return token.kind == TOKEN_SIGN ? token_is(token, "( [ {") - token_is(token, ") ] }") : 0;
}

/* What tokens alone can tell: that there is one statement, and that the parser will not labour over it. */
static bool check_outline(const char *sql, ProblemCode not_one, GError **error)
{
    if (!g_utf8_validate(sql, -1, NULL))
        return fail(error, PROBLEM_SQL_SYNTAX, "the SQL is not valid UTF-8");
    bool begun = false;
    bool ended = false;
    int depth = 0;
    FOR_EACH_TOKEN (token, sql) {
        if (token_is(token, ";")) {
            ended = begun;
            continue;
        }
        if (ended) {
            fail(error, not_one, "a second statement starts here, after a `;`");
            return fail_at(*error, sql, token);
        }
        begun = true;
        depth = MAX(depth + depth_step(token), 0);
        if (depth > LIMIT_NESTING) {
            fail(error, PROBLEM_LIMIT_EXCEEDED, "the SQL has more than %d levels of nesting", LIMIT_NESTING);
            problem_hint(*error, "Move the inner parts to CTEs.");
            return fail_at(*error, sql, token);
        }
    }
    if (!begun) {
        fail(error, not_one, "there is no SQL");
        return problem_offset(*error, 0);
    }
    return true;
}

static bool check_parsed(Db *db, const char *text, const json_t *tree, SqlUse use, GError **error)
{
    if (json_get_bool(tree, "error"))
        return syntax_fail(db, text, tree, gate_refusal(use), error);
    return json_array_size(json_object_get(tree, "statements")) == 1 ||
           fail(error, gate_refusal(use), "the SQL is not one SELECT");
}

/* Only a Select with no faults gets a fingerprint. */
static Select *select_judge(const char *text, json_t *tree, SqlUse use, const char *root, Problems **faults)
{
    Select *select = g_new0(Select, 1);
    select->text = g_strdup(text);
    select->tables = strings_copy(NULL);
    select->offsets = g_array_new(FALSE, FALSE, sizeof(int));
    *faults = gate_judge(tree, use, root, select);
    FOR_EACH (Problem, fault, *faults)
        if (problem_fields(fault)->offset < 0)
            fail_at(fault, text, token_first(text));
    if (!(*faults)->len && use == SQL_IN_ASSET)
        stamps_find_compared(tree, select);
    if (!(*faults)->len)
        select->fingerprint = tree_fingerprint(tree);
    return select;
}

/* Fails with the first fault. */
static Select *select_from_text(Db *db, const char *text, SqlUse use, const char *root, GError **error)
{
    g_autoptr(json_t) tree = tree_parse(db, text, error);
    if (!tree || !check_parsed(db, text, tree, use, error))
        return NULL;
    g_autoptr(Problems) faults = NULL;
    g_autoptr(Select) select = select_judge(text, tree, use, root, &faults);
    if (!faults->len)
        return g_steal_pointer(&select);
    *error = g_ptr_array_steal_index(faults, 0);
    return NULL;
}

Select *select_parse(Db *db, const char *sql, SqlUse use, const char *root, GError **error)
{
    if (!check_outline(sql, use == SQL_IN_ASSET ? PROBLEM_SQL_NOT_ONE_STATEMENT : PROBLEM_QUERY_NOT_SELECT,
                       error))
        return NULL;
    g_autofree char *text = select_text(sql);
    return select_from_text(db, text, use, root, error);
}

static void job_fail(SelectJob *job, GError **fault)
{
    if (problem_fields(*fault)->offset < 0)
        fail_at(*fault, job->sql, token_first(job->sql));
    job->problems = problems_new();
    problems_take(job->problems, fault);
}

bool select_parse_all(Db *db, SelectJob *jobs, size_t count, GError **error)
{
    g_autoptr(GError) fault = NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (SelectJob *job = jobs; job < jobs + count; job++) {
        if (check_outline(job->sql, PROBLEM_SQL_NOT_ONE_STATEMENT, &fault)) {
            g_autofree char *text = select_text(job->sql);
            g_strv_builder_add(builder, text);
        } else {
            job_fail(job, &fault);
        }
    }
    g_auto(GStrv) texts = g_strv_builder_end(builder);
    g_autoptr(Rows) rows = trees_request(db, STRINGS(texts), error);
    GStrv text = texts;
    for (SelectJob *job = jobs; job < jobs + count; job++) {
        if (!rows) {
            g_clear_pointer(&job->problems, g_ptr_array_unref);
        } else if (!job->problems) {
            g_autoptr(json_t) tree = tree_read(rows, &fault);
            if (tree && check_parsed(db, *text, tree, SQL_IN_ASSET, &fault))
                job->select = select_judge(*text, tree, SQL_IN_ASSET, NULL, &job->problems);
            else
                job_fail(job, &fault);
            text++;
        }
    }
    return rows != NULL;
}

/* Between parentheses, text that neither leaves them nor makes a list of them is one expression. */
static bool check_enclosable(const char *expression, GError **error)
{
    int depth = 0;
    FOR_EACH_TOKEN (token, expression) {
        depth += depth_step(token);
        if (token.kind == TOKEN_OPEN)
            fail(error, PROBLEM_SQL_SYNTAX, "this quotation or comment is never closed");
        else if (depth < 0)
            fail(error, PROBLEM_SQL_SYNTAX, "this `%c` closes nothing", *token.start);
        else if (depth == 0 && token_is(token, ","))
            fail(error, PROBLEM_SQL_SYNTAX, "a `,` makes it several expressions");
        if (*error)
            return fail_at(*error, expression, token);
    }
    return depth == 0 || fail(error, PROBLEM_SQL_SYNTAX, "a bracket is never closed");
}

static int offset_in_condition(int offset)
{
    return MAX(offset - (int)strlen(CONDITION_OPENING), -1);
}

Select *select_parse_condition(Db *db, const char *expression, GError **error)
{
    if (!check_outline(expression, PROBLEM_SQL_SYNTAX, error) || !check_enclosable(expression, error))
        return NULL;
    g_autofree char *text = select_text(expression);
    g_autofree char *statement = g_strconcat(CONDITION_OPENING, text, ")", NULL);
    Select *select = select_from_text(db, statement, SQL_IN_CHECK, NULL, error);
    if (!select) {
        int offset = offset_in_condition(problem_fields(*error)->offset);
        problem_offset(*error, offset);
        if (offset >= (int)strlen(text))
            problem_reword(*error, "the expression ends too soon");
        return NULL;
    }
    string_set(&select->text, text);
    select->volatile_offset = offset_in_condition(select->volatile_offset);
    for (guint i = 0; i < select->offsets->len; i++)
        g_array_index(select->offsets, int, i) = offset_in_condition(g_array_index(select->offsets, int, i));
    return select;
}

void select_free(Select *select)
{
    g_clear_pointer(&select->paths, g_array_unref);
    g_free(select->text);
    g_strfreev(select->tables);
    g_array_unref(select->offsets);
    g_free(select->fingerprint);
    g_free(select->volatile_call);
    g_free(select);
}
