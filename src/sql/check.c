#include "sql/check.h"

#include "base/hash.h"
#include "base/limits.h"
#include "base/suggest.h"
#include "duck/quote.h"
#include "sql/explain.h"
#include "sql/place.h"
#include "sql/select.h"
#include "sql/token.h"

/* By RuleKind. */
static const char *const FORMS[] = {"unique", "not_null", "min_rows", NULL};
static const char *const EXAMPLES[] = {"unique(a, b)", "not_null(a, b)", "min_rows(100)"};

static CheckKind kind_of(const char *text)
{
    Token name = token_first(text);
    bool called = token_is(token_first(name.end), "(");
    for (int kind = 0; called && FORMS[kind]; kind++)
        if (token_is(name, FORMS[kind]))
            return (CheckKind)kind;
    return CHECK_EXPRESSION;
}

/* The words of `form(a, b)`; NULL unless the text is that and no more. */
static GStrv read_arguments(const char *text)
{
    g_auto(GStrv) arguments = NULL;
    Token token = token_first(token_first(text).end);
    do {
        token = token_first(token.end);
        g_autofree char *name = token_name(token);
        if (!name || !*name || strings_count(STRINGS(arguments)) == LIMIT_COLUMNS)
            return NULL;
        strings_add(&arguments, name);
        token = token_first(token.end);
    } while (token_is(token, ","));

    Token after = token_first(token.end);
    if (token_is(after, ";"))
        after = token_first(after.end);
    return token_is(token, ")") && after.kind == TOKEN_END ? g_steal_pointer(&arguments) : NULL;
}

static bool read_count(Strings arguments, int64_t *count)
{
    if (strings_count(arguments) != 1)
        return false;
    g_autoptr(GString) digits = g_string_new(arguments[0]);
    g_string_replace(digits, "_", "", 0);
    return g_ascii_string_to_signed(digits->str, 10, 0, G_MAXINT64, count, NULL);
}

static bool parse_form(Check *check, GError **error)
{
    g_auto(GStrv) arguments = read_arguments(check->text);
    bool counts = check->kind == CHECK_MIN_ROWS;
    if (!arguments || (counts && !read_count(STRINGS(arguments), &check->min_rows))) {
        fail(error, PROBLEM_CHECK_INVALID, "`%s` is not of the form %s", check->text, EXAMPLES[check->kind]);
        return problem_hint(*error, "%s takes %s, and stands alone: write each check by itself.",
                            FORMS[check->kind],
                            counts ? "one whole number" : "names of columns, not expressions or text");
    }
    check->columns = strings_copy(counts ? NULL : STRINGS(arguments));
    check->expression = select_text(check->text);
    check->tables = strings_copy(NULL);
    g_autofree char *normal = sql_format("%s(%N) %D", FORMS[check->kind], check->columns, check->min_rows);
    g_autofree char *folded = g_ascii_strdown(normal, -1);
    check->fingerprint = hash_text(folded);
    return true;
}

static bool refuse(const Check *check, Problem *problem)
{
    problem_reword(problem, "the check `%s` is invalid: %s", check->text, problem->message);
    g_autofree char *hint = g_strdup(problem_fields(problem)->hint);
    bool has_own_hint = !g_str_has_prefix(hint, "Correct the SQL");
    problem_recode(problem, PROBLEM_CHECK_INVALID);
    return has_own_hint && problem_hint(problem, "%s", hint);
}

/* For `not null(id)`, `unique id` and the like. */
static bool hint_at_form(const Check *check, Problem *problem)
{
    Token first = token_first(check->text);
    bool in_two_words = token_is(first, "not") && token_is(token_first(first.end), "null");
    for (int kind = 0; FORMS[kind]; kind++)
        if (token_is(first, FORMS[kind]) || (in_two_words && kind == CHECK_NOT_NULL))
            problem_hint(problem, "Write it as `%s`.", EXAMPLES[kind]);
    return false;
}

static bool parse_expression(Check *check, Db *db, GError **error)
{
    g_autoptr(Select) select = select_parse_condition(db, check->prelude.library, check->text, error);
    if (!select && problem_is_in_macro(*error))
        return false;
    if (problem_is(*error, PROBLEM_SQL_SYNTAX) || problem_is(*error, PROBLEM_QUOTE_IDENTIFIER))
        return refuse(check, *error) || hint_at_form(check, *error);
    if (!select)
        return false;
    check->expression = g_steal_pointer(&select->text);
    check->fingerprint = g_steal_pointer(&select->fingerprint);
    check->tables = g_steal_pointer(&select->tables);
    check->is_volatile = select->volatile_call != NULL;
    prelude_merge(&check->prelude, &select->prelude);
    return true;
}

Check *check_parse_form(const char *text, bool blocking, int line, GError **error)
{
    g_autoptr(Check) check = g_new0(Check, 1);
    check->text = g_strstrip(g_utf8_make_valid(text, -1));
    check->kind = kind_of(check->text);
    check->line = line;
    check->blocking = blocking;
    if (token_first(check->text).kind == TOKEN_END)
        fail(error, PROBLEM_CHECK_INVALID, "the check is empty");
    else if (check->kind == CHECK_EXPRESSION)
        check->columns = strings_copy(NULL);
    else
        parse_form(check, error);
    if (!*error)
        return g_steal_pointer(&check);
    problem_at(*error, NULL, line, 0);
    return NULL;
}

Check *check_parse(Db *db, const Library *library, const char *text, bool blocking, int line, GError **error)
{
    g_autoptr(Check) check = check_parse_form(text, blocking, line, error);
    if (!check)
        return NULL;
    check->prelude.library = library;
    if (check->kind != CHECK_EXPRESSION || parse_expression(check, db, error))
        return g_steal_pointer(&check);
    if (!problem_is_in_macro(*error))
        problem_at(*error, NULL, line, 0);
    return NULL;
}

static bool explain_expression(const Check *check, Problem *problem)
{
    if (problem_is(problem, PROBLEM_INTERRUPTED))
        return false;
    problem_offset(problem, -1);
    explain_binding(problem, check->text);
    const char *name = json_get_text(problem_fields(problem)->details, "name");
    Token first = token_first(check->text);
    bool all_quoted = first.kind == TOKEN_NAME && token_first(first.end).kind == TOKEN_END;
    if (all_quoted && strpbrk(check->text, "<>=("))
        problem_hint(problem, "Write the check without quotes around it.");
    if (problem_is(problem, PROBLEM_UNKNOWN_COLUMN))
        return problem_reword(problem, "the check `%s` names `%s`, and there is no such column", check->text,
                              name);

    if (strstr(problem->message, "cannot contain aggregates") ||
        strstr(problem->message, "cannot contain window")) {
        problem_reword(problem, "it is applied to each row, and cannot aggregate");
        problem_hint(problem,
                     "Use min_rows(n) or unique(a), or a subquery: `(SELECT sum(x) FROM this_table) > 0`.");
    }
    refuse(check, problem);
    if (name && suggest(name, FORMS))
        problem_hint(problem, "Did you mean `%s`? `croft docs checks` shows the forms.",
                     suggest(name, FORMS));
    return false;
}

static bool bind_expression(const Check *check, Db *db, const char *relation, GError **error)
{
    g_autofree char *select =
        sql_format("SELECT (%s) FROM %s WHERE (%s)", check->expression, relation, check->expression);
    if (!prelude_run(&check->prelude, db, error))
        return false;
    g_autoptr(Columns) result = db_describe(db, select, error);
    if (!result) {
        prelude_locate(&check->prelude, db, select, *error);
        return !problem_is_in_macro(*error) && explain_expression(check, *error);
    }
    const char *type = ((const Column *)result->pdata[0])->type;
    if (g_str_equal(type, "BOOLEAN") || g_str_equal(type, "\"NULL\""))
        return true;
    fail(error, PROBLEM_CHECK_INVALID, "the check `%s` gives %s, not true or false", check->text, type);
    return problem_hint(*error, "Compare it with something, as in `amount > 0`, or use not_null(column).");
}

bool check_bind(const Check *check, Db *db, const char *relation, const Columns *columns, GError **error)
{
    g_autofree char *subject = g_strdup_printf("the check `%s`", check->text);
    bool bound = check->kind == CHECK_EXPRESSION
                     ? bind_expression(check, db, relation, error)
                     : columns_require(columns, STRINGS(check->columns), subject, error);
    return bound || (!problem_is_in_macro(*error) && problem_at(*error, NULL, check->line, 0));
}

bool check_spans_rows(const Check *check)
{
    return check->kind == CHECK_UNIQUE || strings_count(STRINGS(check->tables)) > 0;
}

/* Lean, since every command reads every check. */
json_t *check_to_json(const Check *check)
{
    json_t *json =
        json_pack("{s:i, s:s, s:i, s:b, s:s, s:o*, s:o*, s:o*, s:o*}",                              //
                  "kind", check->kind,                                                              //
                  "text", check->text,                                                              //
                  "line", check->line,                                                              //
                  "blocking", check->blocking,                                                      //
                  "fingerprint", check->fingerprint,                                                //
                  "columns", check->columns[0] ? json_from_strings(STRINGS(check->columns)) : NULL, //
                  "minRows", check->min_rows ? json_integer(check->min_rows) : NULL,                //
                  "volatile", check->is_volatile ? json_true() : NULL,                              //
                  "tables", check->tables[0] ? json_from_strings(STRINGS(check->tables)) : NULL);
    prelude_save(&check->prelude, json);
    return json;
}

Check *check_from_json(const Library *library, const json_t *json)
{
    Check *check = g_new0(Check, 1);
    check->kind = (CheckKind)json_get_int(json, "kind");
    check->text = g_strdup(json_get_text(json, "text"));
    check->line = (int)json_get_int(json, "line");
    check->blocking = json_get_bool(json, "blocking");
    check->columns = json_get_strings(json, "columns");
    check->min_rows = json_get_int(json, "minRows");
    check->expression = select_text(check->text);
    check->fingerprint = g_strdup(json_get_text(json, "fingerprint"));
    check->tables = json_get_strings(json, "tables");
    check->is_volatile = json_get_bool(json, "volatile");
    check->prelude = prelude_load(library, json);
    return check;
}

void check_free(Check *check)
{
    g_free(check->text);
    g_strfreev(check->columns);
    g_free(check->expression);
    g_free(check->fingerprint);
    g_strfreev(check->tables);
    prelude_clear(&check->prelude);
    g_free(check);
}
