#include "sql/select.h"

#include "base/hash.h"
#include "base/limits.h"
#include "sql/place.h"
#include "sql/stamps.h"
#include "sql/syntax.h"
#include "sql/token.h"
#include "sql/tree.h"

#define CONDITION_OPENING "SELECT ("

char *select_text(const char *sql)
{
    return tokens_as_statement(sql);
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

static Select *select_new(const char *text, const Library *library)
{
    Select *select = g_new(Select, 1);
    *select = (Select){.text = g_strdup(text),
                       .tables = strings_copy(NULL),
                       .offsets = g_array_new(FALSE, FALSE, sizeof(int)),
                       .calls = g_array_new(FALSE, FALSE, sizeof(MacroCall)),
                       .prelude.library = library};
    return select;
}

static void extend_fingerprint(Select *select, const char *more)
{
    g_autofree char *both = g_strconcat(select->fingerprint ? select->fingerprint : "", " ", more, NULL);
    g_free(select->fingerprint);
    select->fingerprint = hash_text(both);
}

static void follow_calls(Select *select, Problems *faults)
{
    for (guint i = 0; i < select->calls->len; i++) {
        MacroCall call = g_array_index(select->calls, MacroCall, i);
        g_autoptr(GError) fault = NULL;
        const Select *macro = select_of_macro(select->prelude.library, call.macro, &fault);
        if (macro)
            gate_add_call(select, macro, call.offset);
        else
            problems_take(faults, &fault);
    }
}

/* Only a Select with no faults gets a fingerprint. */
static Select *select_judge(const char *text, json_t *tree, const SqlContext *context, Problems **faults)
{
    Select *select = select_new(text, context->library);
    *faults = gate_judge(tree, context->use, context->root, select);
    FOR_EACH (Problem, fault, *faults)
        if (problem_fields(fault)->offset < 0)
            fail_at(fault, text, token_first(text));
    follow_calls(select, *faults);
    if ((*faults)->len)
        return select;
    if (context->use == SQL_IN_ASSET)
        stamps_find_compared(tree, select);
    select->fingerprint = tree_fingerprint(tree);
    for (guint i = 0; i < select->calls->len; i++)
        extend_fingerprint(select, g_array_index(select->calls, MacroCall, i).macro->judged->fingerprint);
    prelude_stamp_variables(&select->prelude, &select->fingerprint);
    return select;
}

/* Fails with the first fault. `kept`, if given, comes to hold the tree. */
static Select *select_from_text(Db *db, const char *text, const SqlContext *context, json_t **kept,
                                GError **error)
{
    g_autoptr(json_t) tree = tree_parse(db, text, error);
    if (!tree || !check_parsed(db, text, tree, context->use, error))
        return NULL;
    g_autoptr(Problems) faults = NULL;
    g_autoptr(Select) select = select_judge(text, tree, context, &faults);
    if (faults->len) {
        *error = g_ptr_array_steal_index(faults, 0);
        return NULL;
    }
    if (kept)
        *kept = g_steal_pointer(&tree);
    return g_steal_pointer(&select);
}

static Select *parse_statement(Db *db, const char *sql, const SqlContext *context, json_t **kept,
                               GError **error)
{
    ProblemCode not_one =
        context->use == SQL_IN_ASSET ? PROBLEM_SQL_NOT_ONE_STATEMENT : PROBLEM_QUERY_NOT_SELECT;
    if (!check_outline(sql, not_one, error))
        return NULL;
    g_autofree char *text = select_text(sql);
    return select_from_text(db, text, context, kept, error);
}

Select *select_parse(Db *db, const char *sql, const SqlContext *context, GError **error)
{
    return parse_statement(db, sql, context, NULL, error);
}

static void job_fail(SelectJob *job, GError **fault)
{
    if (problem_fields(*fault)->offset < 0)
        fail_at(*fault, job->sql, token_first(job->sql));
    job->problems = problems_new();
    problems_take(job->problems, fault);
}

bool select_parse_all(Db *db, const Library *library, SelectJob *jobs, size_t count, GError **error)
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
                job->select =
                    select_judge(*text, tree, &(SqlContext){SQL_IN_ASSET, library, NULL}, &job->problems);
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

static Select *parse_expression(Db *db, const char *expression, const SqlContext *context, json_t **kept,
                                GError **error)
{
    if (!check_outline(expression, PROBLEM_SQL_SYNTAX, error) || !check_enclosable(expression, error))
        return NULL;
    g_autofree char *text = select_text(expression);
    g_autofree char *statement = g_strconcat(CONDITION_OPENING, text, ")", NULL);
    Select *select = select_from_text(db, statement, context, kept, error);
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

Select *select_parse_condition(Db *db, const Library *library, const char *expression, GError **error)
{
    return parse_expression(db, expression, &(SqlContext){SQL_IN_CHECK, library, NULL}, NULL, error);
}

/* Adds what the part reads and computes to `whole`. */
static bool judge_part(Db *db, const Macro *macro, MacroPart *part, bool is_select, Select *whole,
                       GError **error)
{
    if (part->start == part->end)
        return true;
    g_autofree char *text = g_strndup(macro->source + part->start, (size_t)(part->end - part->start));
    SqlContext context = {SQL_IN_ASSET, whole->prelude.library, NULL};
    g_autoptr(json_t) tree = NULL;
    g_autoptr(Select) select =
        (is_select ? parse_statement : parse_expression)(db, text, &context, &tree, error);
    if (!select)
        return !problem_is_in_macro(*error) &&
               macro_blame(macro, *error, part->start + MAX(problem_fields(*error)->offset, 0));
    json_t *query = json_object_get(json_array_get(json_object_get(tree, "statements"), 0), "node");
    json_decref(part->tree);
    part->tree = json_incref(is_select ? query : json_array_get(json_object_get(query, "select_list"), 0));
    gate_add_call(whole, select, part->start);
    extend_fingerprint(whole, select->fingerprint);
    return true;
}

static bool judge_overload(Db *db, const Macro *macro, MacroOverload *overload, Select *whole, GError **error)
{
    FOR_EACH (MacroParameter, parameter, overload->parameters) {
        extend_fingerprint(whole, parameter->signature);
        if (!judge_part(db, macro, &parameter->fallback, false, whole, error))
            return false;
    }
    return judge_part(db, macro, &overload->body, macro->gives_table, whole, error);
}

/* It would take the place of DuckDB's function in croft's own statements too. */
static bool check_name_is_free(Db *db, const Macro *macro, GError **error)
{
    g_autoptr(GError) unbound = NULL;
    db_run(db, &unbound, "DESCRIBE %s system.main.%I()", macro->gives_table ? "FROM" : "SELECT", macro->name);
    if (unbound && strstr(unbound->message, "Function with name"))
        return true;
    if (!cancel_check(db_cancel(db), error))
        return false;
    fail(error, PROBLEM_MACRO_INVALID, "`%s` is the name of one of DuckDB's own functions", macro->name);
    problem_hint(*error, "Give the macro another name, such as `my_%s`.", macro->name);
    return macro_blame(macro, *error, macro->start);
}

/* On a connection of its own, since a statement that fails may end the caller's transaction. */
static Select *judge_macro(const Library *library, Macro *macro, GError **error)
{
    g_autoptr(Db) db = db_connect(library->duck, error);
    if (!db || !check_name_is_free(db, macro, error))
        return NULL;
    g_autoptr(Select) whole = select_new(NULL, library);
    FOR_EACH (MacroOverload, overload, macro->overloads)
        if (!judge_overload(db, macro, overload, whole, error))
            return NULL;
    strings_add(&whole->prelude.macros, macro->name);
    return g_steal_pointer(&whole);
}

const Select *select_of_macro(const Library *library, Macro *macro, GError **error)
{
    Library *shared = (Library *)library;
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&shared->judging);
    if (macro->judging) {
        fail(error, PROBLEM_MACRO_INVALID, "the macro `%s` calls itself", macro->name);
        problem_hint(*error,
                     "A macro is replaced by its body, so that would never end. Use a recursive CTE.");
        macro_blame(macro, *error, macro->start);
        return NULL;
    }
    if (!macro->judged && !macro->problem) {
        shared->free_judged = (GDestroyNotify)select_free;
        macro->judging = true;
        macro->judged = judge_macro(library, macro, &macro->problem);
        macro->judging = false;
    }
    if (macro->problem)
        *error = g_error_copy(macro->problem);
    return macro->judged;
}

void select_free(Select *select)
{
    g_array_unref(select->calls);
    prelude_clear(&select->prelude);
    g_clear_pointer(&select->paths, g_array_unref);
    g_free(select->text);
    g_strfreev(select->tables);
    g_array_unref(select->offsets);
    g_free(select->fingerprint);
    g_free(select->volatile_call);
    g_free(select);
}
