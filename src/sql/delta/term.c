#include "sql/delta/term.h"

#include "duck/quote.h"
#include "sql/token.h"
#include "sql/tree.h"
#include "sql/vocabulary.h"

enum {
    LONGEST_TERM = 10 * 1000 /* in bytes; aliases that each use the last one twice double it */
};

bool type_is_loose(const char *type)
{
    return strchr(type, '[') || strstr(type, "TIME WITH") ||
           !token_is(token_first(type),
                     "bigint bool boolean date decimal hugeint int integer smallint text timestamp "
                     "timestamptz tinyint ubigint uinteger uuid varchar");
}

/* A term that is being written. */
typedef struct {
    Arena *arena;
    Resolver resolve;
    const void *names;
    Term *term;
    GString *text; /* since the last variable */
} TermWriter;

static TermWriter writer_begin(Arena *arena)
{
    Term *term =
        ARENA_NEW(arena, Term, .texts = arena_list(arena), .variables = arena_list(arena), .loose = true);
    return (TermWriter){.arena = arena, .term = term, .text = g_string_new(NULL)};
}

static void put_variable(TermWriter *out, const Variable *variable)
{
    g_ptr_array_add(out->term->texts, arena_own(out->arena, g_strdup(out->text->str), g_free));
    g_ptr_array_add(out->term->variables, (gpointer)variable);
    g_string_truncate(out->text, 0);
}

static void put_term(TermWriter *out, const Term *term)
{
    FOR_EACH (const char, text, term->texts) {
        g_string_append(out->text, text);
        if (text_index < term->variables->len)
            put_variable(out, term->variables->pdata[text_index]);
    }
}

char *term_sql_over(const Term *term, const char *alias)
{
    GString *sql = g_string_new(term->texts->pdata[0]);
    FOR_EACH (const Variable, variable, term->variables) {
        if (alias)
            g_string_append(sql, alias);
        else
            sql_append(sql, "\"#%d\"", variable->source);
        sql_append(sql, ".%I%s", variable->column, term->texts->pdata[variable_index + 1]);
    }
    return g_string_free(sql, FALSE);
}

static Term *writer_end(TermWriter *out, bool written)
{
    Term *term = out->term;
    g_ptr_array_add(term->texts, arena_own(out->arena, g_string_free(out->text, FALSE), g_free));
    term->sql = arena_own(out->arena, term_sql_over(term, NULL), g_free);
    if (term->variables->len == 1 && !*(char *)term->texts->pdata[0] && !*(char *)term->texts->pdata[1]) {
        term->plain = term->variables->pdata[0];
        term->type = term->plain->type;
        term->loose = term->plain->loose;
    }
    return written && strlen(term->sql) <= LONGEST_TERM ? term : NULL;
}

const Term *term_of_variable(Arena *arena, const Variable *variable)
{
    TermWriter out = writer_begin(arena);
    put_variable(&out, variable);
    return writer_end(&out, true);
}

bool term_reads_merged(const Term *term)
{
    FOR_EACH (const Variable, variable, term->variables)
        if (variable->merged)
            return true;
    return false;
}

const Term *term_coalesce(Arena *arena, const Term *a, const Term *b)
{
    if (!a || !b || ((term_reads_merged(a) || term_reads_merged(b)) && !terms_have_one_type(a, b)))
        return NULL;
    TermWriter out = writer_begin(arena);
    g_string_append(out.text, "coalesce(");
    put_term(&out, a);
    g_string_append(out.text, ", ");
    put_term(&out, b);
    g_string_append(out.text, ")");
    out.term->type = terms_have_one_type(a, b) ? a->type : NULL;
    out.term->loose = a->loose || b->loose;
    return writer_end(&out, true);
}

const Term *term_null(Arena *arena)
{
    TermWriter out = writer_begin(arena);
    g_string_append(out.text, "NULL");
    out.term->loose = false;
    return writer_end(&out, true);
}

const Term *term_as_column(Arena *arena, const Term *term)
{
    if (!term || !term_is_constant(term))
        return term;
    TermWriter out = writer_begin(arena);
    sql_append(out.text, "CASE WHEN true THEN %s END", term->sql);
    out.term->loose = term->loose;
    return writer_end(&out, true);
}

static bool put_expression(TermWriter *out, const json_t *node);

/* Writes `format` with the fields of the node that it names in braces: "({left} = {right})". */
static bool put_fields(TermWriter *out, const json_t *node, const char *format)
{
    for (const char *brace; (brace = strchr(format, '{'));) {
        g_string_append_len(out->text, format, brace - format);
        format = strchr(brace, '}') + 1;
        g_autofree char *field = g_strndup(brace + 1, (size_t)(format - brace - 2));
        if (!put_expression(out, tree_child(node, field)))
            return false;
    }
    g_string_append(out->text, format);
    return true;
}

/* The children, with `second` after the first of them and `rest` between the others. */
static bool put_children(TermWriter *out, const json_t *node, const char *open, const char *second,
                         const char *rest, const char *close)
{
    FOR_EACH_CHILD (child, node, "children") {
        g_string_append(out->text, child_index == 0 ? open : child_index == 1 ? second : rest);
        if (!put_expression(out, child))
            return false;
    }
    g_string_append(out->text, close);
    return true;
}

static bool put_operator(TermWriter *out, const json_t *node)
{
    static const struct {
        const char *type, *open, *second, *rest, *close;
    } operators[] = {
        {"CONJUNCTION_AND", "(", " AND ", " AND ", ")"},
        {"CONJUNCTION_OR", "(", " OR ", " OR ", ")"},
        {"OPERATOR_NOT", "(NOT ", "", "", ")"},
        {"OPERATOR_IS_NULL", "(", "", "", " IS NULL)"},
        {"OPERATOR_IS_NOT_NULL", "(", "", "", " IS NOT NULL)"},
        {"OPERATOR_COALESCE", "coalesce(", ", ", ", ", ")"},
        {"OPERATOR_TRY", "try(", "", "", ")"},
        {"COMPARE_IN", "(", " IN (", ", ", "))"},
        {"COMPARE_NOT_IN", "(", " NOT IN (", ", ", "))"},
        {"ARRAY_EXTRACT", "(", ")[", "", "]"},
    };
    static const char *const comparisons[][2] = {
        {"COMPARE_EQUAL", "({left} = {right})"},
        {"COMPARE_NOTEQUAL", "({left} <> {right})"},
        {"COMPARE_LESSTHAN", "({left} < {right})"},
        {"COMPARE_GREATERTHAN", "({left} > {right})"},
        {"COMPARE_LESSTHANOREQUALTO", "({left} <= {right})"},
        {"COMPARE_GREATERTHANOREQUALTO", "({left} >= {right})"},
        {"COMPARE_DISTINCT_FROM", "({left} IS DISTINCT FROM {right})"},
        {"COMPARE_NOT_DISTINCT_FROM", "({left} IS NOT DISTINCT FROM {right})"},
        {"COMPARE_BETWEEN", "({input} BETWEEN {lower} AND {upper})"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        if (tree_is(node, "type", operators[i].type))
            return put_children(out, node, operators[i].open, operators[i].second, operators[i].rest,
                                operators[i].close);
    for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++)
        if (tree_is(node, "type", comparisons[i][0]))
            return put_fields(out, node, comparisons[i][1]);
    return false;
}

static bool put_constant(TermWriter *out, const json_t *node)
{
    const json_t *literal = tree_child(node, "literal");
    const char *text = json_get_text(literal, "text");
    if (tree_is(literal, "kind", "NULL_LITERAL"))
        g_string_append(out->text, "NULL");
    else if (tree_is(literal, "kind", "STRING"))
        sql_append(out->text, "%L", text ? text : "");
    else if (strings_contain(WORDS("INTEGER", "NUMERIC", "BOOLEAN"), json_get_text(literal, "kind")))
        sql_append(out->text, "(%s)", text);
    else
        return false;
    return !text || strlen(text) == json_string_length(json_object_get(literal, "text"));
}

static bool put_column(TermWriter *out, const json_t *node)
{
    const json_t *parts = json_object_get(node, "column_names");
    size_t used = 0;
    const Term *term = out->resolve(out->names, parts, &used);
    if (!term)
        return false;
    for (size_t i = used; i < json_array_size(parts); i++)
        g_string_append(out->text, "(");
    put_term(out, term);
    for (size_t i = used; i < json_array_size(parts); i++)
        sql_append(out->text, ").%I", json_string_value(json_array_get(parts, i)));
    return true;
}

/* A prefix could be a column: x.lower() is lower(x). */
static bool put_call(TermWriter *out, const json_t *node)
{
    const char *name = json_get_text(node, "function_name");
    if (tree_name(node, "schema") || function_is_aggregate(name) || function_gives_rows(name) ||
        function_reads_names(name))
        return false;
    sql_append(out->text, "%I(", name);
    FOR_EACH_CHILD (argument, node, "arguments")
        if (tree_name(argument, "name") ||
            !put_fields(out, argument, argument_index ? ", {expression}" : "{expression}"))
            return false;
    g_string_append(out->text, ")");
    return true;
}

/* Only a plain name, with numbers in parentheses at most, or a list of such. */
static bool put_type(TermWriter *out, const json_t *type)
{
    const char *name = tree_name(type, "type_name");
    if (tree_is(type, "type_name", "list") && tree_count(type, "children") == 1) {
        bool written = put_type(out, json_array_get(json_object_get(type, "children"), 0));
        g_string_append(out->text, "[]");
        return written;
    }
    if (!name || !g_regex_match_simple("^[a-z0-9_ ]+$", name, G_REGEX_CASELESS, 0))
        return false;
    g_string_append(out->text, name);
    FOR_EACH_CHILD (size, type, "children") {
        const json_t *literal = tree_child(size, "literal");
        if (!tree_is(literal, "kind", "INTEGER"))
            return false;
        sql_append(out->text, "%s%s", size_index ? ", " : "(", json_get_text(literal, "text"));
    }
    g_string_append(out->text, tree_count(type, "children") ? ")" : "");
    return true;
}

static bool put_cast(TermWriter *out, const json_t *node)
{
    return put_fields(out, node,
                      json_get_bool(node, "try_cast") ? "TRY_CAST({child} AS " : "CAST({child} AS ") &&
           put_type(out, tree_child(node, "type_expr")) && put_fields(out, node, ")");
}

static bool put_case(TermWriter *out, const json_t *node)
{
    g_string_append(out->text, "CASE");
    FOR_EACH_CHILD (branch, node, "case_checks")
        if (!put_fields(out, branch, " WHEN {when_expr} THEN {then_expr}"))
            return false;
    return !tree_child(node, "case_expr") && put_fields(out, node, " ELSE {else_expr} END");
}

static bool put_expression(TermWriter *out, const json_t *node)
{
    static const struct {
        const char *class;
        bool (*put)(TermWriter *out, const json_t *node);
    } classes[] = {
        {"COLUMN_REF", put_column},
        {"CONSTANT", put_constant},
        {"FUNCTION", put_call},
        {"CAST", put_cast},
        {"CASE", put_case},
        {"COMPARISON", put_operator},
        {"CONJUNCTION", put_operator},
        {"OPERATOR", put_operator},
        {"BETWEEN", put_operator},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
        if (tree_is(node, "class", classes[i].class))
            return classes[i].put(out, node);
    return false;
}

static bool is_loose(const json_t *expression)
{
    const char *function = json_get_text(expression, "function_name");
    if (tree_is(expression, "class", "CAST"))
        return type_is_loose(json_get_text(tree_child(expression, "type_expr"), "type_name"));
    if (tree_is(expression, "class", "FUNCTION"))
        return !token_is(token_first(function), "day left lower md5 month strftime substr trim upper year");
    return !tree_is(expression, "class", "CONSTANT") && !tree_is(expression, "class", "COMPARISON");
}

const Term *term_from_tree(Arena *arena, const json_t *expression, Resolver resolve, const void *names)
{
    size_t used = 0;
    const json_t *parts = json_object_get(expression, "column_names");
    const Term *named = parts ? resolve(names, parts, &used) : NULL;
    if (named && used == json_array_size(parts))
        return named;
    TermWriter out = writer_begin(arena);
    out.resolve = resolve;
    out.names = names;
    Term *term = writer_end(&out, put_expression(&out, expression));
    if (!term || term_reads_merged(term))
        return NULL;
    term->loose = is_loose(expression);
    return term;
}

const Term *term_substitute(Arena *arena, const Term *term, const GPtrArray *variables,
                            const GPtrArray *terms)
{
    guint index = 0;
    if (term->plain)
        return g_ptr_array_find((GPtrArray *)variables, term->plain, &index) ? terms->pdata[index] : NULL;
    TermWriter out = writer_begin(arena);
    bool known = true;
    FOR_EACH (const Variable, variable, term->variables) {
        g_string_append(out.text, term->texts->pdata[variable_index]);
        known &= g_ptr_array_find((GPtrArray *)variables, variable, &index);
        if (known)
            put_term(&out, terms->pdata[index]);
    }
    g_string_append(out.text, term->texts->pdata[term->variables->len]);
    out.term->type = term->type;
    return writer_end(&out, known);
}

bool term_is_constant(const Term *term)
{
    return term->variables->len == 0;
}

bool term_is_within(const Term *term, int first, int last)
{
    FOR_EACH (const Variable, variable, term->variables)
        if (variable->source < first || variable->source > last)
            return false;
    return !term_is_constant(term);
}

bool terms_equal(const Term *a, const Term *b)
{
    return a && b && g_str_equal(a->sql, b->sql);
}

bool terms_contain(const GPtrArray *terms, const Term *term)
{
    FOR_EACH (const Term, other, terms)
        if (terms_equal(other, term))
            return true;
    return false;
}

bool terms_have_one_type(const Term *a, const Term *b)
{
    return a->type && g_strcmp0(a->type, b->type) == 0;
}
