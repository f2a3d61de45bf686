#include "sql/rule.h"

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

static RuleKind kind_of(const char *text)
{
    Token name = token_first(text);
    bool called = token_is(token_first(name.end), "(");
    for (int kind = 0; called && FORMS[kind]; kind++)
        if (token_is(name, FORMS[kind]))
            return (RuleKind)kind;
    return RULE_EXPRESSION;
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

static bool parse_form(Rule *rule, GError **error)
{
    g_auto(GStrv) arguments = read_arguments(rule->text);
    bool counts = rule->kind == RULE_MIN_ROWS;
    if (!arguments || (counts && !read_count(STRINGS(arguments), &rule->min_rows))) {
        fail(error, PROBLEM_CHECK_INVALID, "`%s` is not of the form %s", rule->text, EXAMPLES[rule->kind]);
        return problem_hint(*error, "%s takes %s, and stands alone: write each rule by itself.",
                            FORMS[rule->kind],
                            counts ? "one whole number" : "names of columns, not expressions or text");
    }
    rule->columns = strings_copy(counts ? NULL : STRINGS(arguments));
    rule->expression = select_text(rule->text);
    rule->tables = strings_copy(NULL);
    g_autofree char *normal = sql_format("%s(%N) %D", FORMS[rule->kind], rule->columns, rule->min_rows);
    g_autofree char *folded = g_ascii_strdown(normal, -1);
    rule->fingerprint = hash_text(folded);
    return true;
}

static bool refuse(const Rule *rule, Problem *problem)
{
    problem_reword(problem, "the rule `%s` is invalid: %s", rule->text, problem->message);
    g_autofree char *hint = g_strdup(problem_fields(problem)->hint);
    bool has_own_hint = !g_str_has_prefix(hint, "Correct the SQL");
    problem_recode(problem, PROBLEM_CHECK_INVALID);
    return has_own_hint && problem_hint(problem, "%s", hint);
}

/* For `not null(id)`, `unique id` and the like. */
static bool hint_at_form(const Rule *rule, Problem *problem)
{
    Token first = token_first(rule->text);
    bool in_two_words = token_is(first, "not") && token_is(token_first(first.end), "null");
    for (int kind = 0; FORMS[kind]; kind++)
        if (token_is(first, FORMS[kind]) || (in_two_words && kind == RULE_NOT_NULL))
            problem_hint(problem, "Write it as `%s`.", EXAMPLES[kind]);
    return false;
}

static bool parse_expression(Rule *rule, Db *db, GError **error)
{
    if (token_first(rule->text).kind == TOKEN_END)
        return fail(error, PROBLEM_CHECK_INVALID, "the rule is empty");
    g_autoptr(Select) select = select_parse_condition(db, rule->text, error);
    if (problem_is(*error, PROBLEM_SQL_SYNTAX) || problem_is(*error, PROBLEM_QUOTE_IDENTIFIER))
        return refuse(rule, *error) || hint_at_form(rule, *error);
    if (!select)
        return false;
    rule->columns = strings_copy(NULL);
    rule->expression = g_steal_pointer(&select->text);
    rule->fingerprint = g_steal_pointer(&select->fingerprint);
    rule->tables = g_steal_pointer(&select->tables);
    rule->is_volatile = select->volatile_call != NULL;
    return true;
}

Rule *rule_parse(Db *db, const char *text, bool blocking, int line, GError **error)
{
    g_autoptr(Rule) rule = g_new0(Rule, 1);
    rule->text = g_strstrip(g_utf8_make_valid(text, -1));
    rule->kind = kind_of(rule->text);
    rule->line = line;
    rule->blocking = blocking;
    if (rule->kind == RULE_EXPRESSION ? parse_expression(rule, db, error) : parse_form(rule, error))
        return g_steal_pointer(&rule);
    problem_at(*error, NULL, line, 0);
    return NULL;
}

static bool explain_expression(const Rule *rule, Problem *problem)
{
    if (problem_is(problem, PROBLEM_INTERRUPTED))
        return false;
    problem_offset(problem, -1);
    explain_binding(problem, rule->text);
    const char *name = json_get_text(problem_fields(problem)->details, "name");
    Token first = token_first(rule->text);
    bool all_quoted = first.kind == TOKEN_NAME && token_first(first.end).kind == TOKEN_END;
    if (all_quoted && strpbrk(rule->text, "<>=("))
        problem_hint(problem, "Write the rule without quotes around it.");
    if (problem_is(problem, PROBLEM_UNKNOWN_COLUMN))
        return problem_reword(problem, "the rule `%s` names `%s`, and there is no such column", rule->text,
                              name);

    if (strstr(problem->message, "cannot contain aggregates") ||
        strstr(problem->message, "cannot contain window")) {
        problem_reword(problem, "it is applied to each row, and cannot aggregate");
        problem_hint(problem,
                     "Use min_rows(n) or unique(a), or a subquery: `(SELECT sum(x) FROM this_table) > 0`.");
    }
    refuse(rule, problem);
    if (name && suggest(name, FORMS))
        problem_hint(problem, "Did you mean `%s`? `croft docs checks` shows the forms.",
                     suggest(name, FORMS));
    return false;
}

static bool bind_expression(const Rule *rule, Db *db, const char *relation, GError **error)
{
    g_autofree char *select =
        sql_format("SELECT (%s) FROM %s WHERE (%s)", rule->expression, relation, rule->expression);
    g_autoptr(Columns) result = db_describe(db, select, error);
    if (!result)
        return explain_expression(rule, *error);
    const char *type = ((const Column *)result->pdata[0])->type;
    if (g_str_equal(type, "BOOLEAN") || g_str_equal(type, "\"NULL\""))
        return true;
    fail(error, PROBLEM_CHECK_INVALID, "the rule `%s` gives %s, not true or false", rule->text, type);
    return problem_hint(*error, "Compare it with something, as in `amount > 0`, or use not_null(column).");
}

bool rule_bind(const Rule *rule, Db *db, const char *relation, const Columns *columns, GError **error)
{
    g_autofree char *subject = g_strdup_printf("the rule `%s`", rule->text);
    bool bound = rule->kind == RULE_EXPRESSION
                     ? bind_expression(rule, db, relation, error)
                     : columns_require(columns, STRINGS(rule->columns), subject, error);
    return bound || problem_at(*error, NULL, rule->line, 0);
}

bool rule_spans_rows(const Rule *rule)
{
    return rule->kind == RULE_UNIQUE || strings_count(STRINGS(rule->tables)) > 0;
}

/* Lean, since every command reads every rule. */
json_t *rule_to_json(const Rule *rule)
{
    return json_pack("{s:i, s:s, s:i, s:b, s:s, s:o*, s:o*, s:o*, s:o*}",                            //
                     "kind", rule->kind,                                                             //
                     "text", rule->text,                                                             //
                     "line", rule->line,                                                             //
                     "blocking", rule->blocking,                                                     //
                     "fingerprint", rule->fingerprint,                                               //
                     "columns", rule->columns[0] ? json_from_strings(STRINGS(rule->columns)) : NULL, //
                     "minRows", rule->min_rows ? json_integer(rule->min_rows) : NULL,                //
                     "volatile", rule->is_volatile ? json_true() : NULL,                             //
                     "tables", rule->tables[0] ? json_from_strings(STRINGS(rule->tables)) : NULL);
}

Rule *rule_from_json(const json_t *json)
{
    Rule *rule = g_new0(Rule, 1);
    rule->kind = (RuleKind)json_get_int(json, "kind");
    rule->text = g_strdup(json_get_text(json, "text"));
    rule->line = (int)json_get_int(json, "line");
    rule->blocking = json_get_bool(json, "blocking");
    rule->columns = json_get_strings(json, "columns");
    rule->min_rows = json_get_int(json, "minRows");
    rule->expression = select_text(rule->text);
    rule->fingerprint = g_strdup(json_get_text(json, "fingerprint"));
    rule->tables = json_get_strings(json, "tables");
    rule->is_volatile = json_get_bool(json, "volatile");
    return rule;
}

void rule_free(Rule *rule)
{
    g_free(rule->text);
    g_strfreev(rule->columns);
    g_free(rule->expression);
    g_free(rule->fingerprint);
    g_strfreev(rule->tables);
    g_free(rule);
}
