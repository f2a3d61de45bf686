#include "sql/syntax.h"

#include "sql/place.h"
#include "sql/token.h"
#include "sql/tree.h"
#include "sql/vocabulary.h"

static int offset_in(const char *text, Token token)
{
    return (int)(token.start - text);
}

/* Whether a keyword stands where a name would: after what calls for one, and before what can follow one. */
static bool stands_as_name(Token before, Token token)
{
    if (token.kind != TOKEN_WORD || token_is(token, "and or not select where null true false"))
        return false;
    g_autofree char *word = token_text(token);
    Token after = token_first(token.end);
    g_autofree char *next_word = token_text(after);
    return word_is_reserved(word) &&
           token_is(before,
                    ", ( [ = < > + - * / | select distinct where by on and or not when then else having") &&
           (after.kind == TOKEN_END || (after.kind == TOKEN_SIGN && !token_is(after, "(")) ||
            word_is_reserved(next_word) || token_is(after, "between"));
}

/* Whether the parser gets past `offset`, and past the word's neighbour, once the word is quoted. */
static bool quoting_helps(Db *db, const char *text, Token word, int offset)
{
    g_autofree char *name = token_text(word);
    g_autofree char *mended = g_strdup_printf("%.*s\"%s\"%s", offset_in(text, word), text, name, word.end);
    g_autoptr(GError) ignored = NULL;
    g_autoptr(json_t) tree = tree_parse(db, mended, &ignored);
    int stop_before = tree_offset(tree) - (int)strlen("\"\"");
    return tree && (!json_get_bool(tree, "error") ||
                    stop_before > MAX(offset, offset_in(text, token_first(word.end))));
}

/* The parser stops at a keyword that is meant as a name, or up to two tokens after it. */
static Token find_unquoted_name(Db *db, const char *text, int offset)
{
    enum {
        RECENT = 4
    };
    Token recent[RECENT] = {0}; /* the latest first */
    FOR_EACH_TOKEN (token, text) {
        if (offset_in(text, token) > offset)
            break;
        memmove(recent + 1, recent, sizeof recent - sizeof *recent);
        recent[0] = token;
    }
    for (int i = 0; i < RECENT - 1; i++)
        if (stands_as_name(recent[i + 1], recent[i]) && quoting_helps(db, text, recent[i], offset))
            return recent[i];
    return (Token){TOKEN_END};
}

/* The innermost parenthesis that is still open at the end; -1 when there is none. */
static int find_unclosed(const char *text)
{
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(int));
    FOR_EACH_TOKEN (token, text) {
        int offset = offset_in(text, token);
        if (token.kind == TOKEN_OPEN)
            return -1;
        if (token_is(token, "("))
            g_array_append_val(open, offset);
        else if (token_is(token, ")") && open->len)
            g_array_set_size(open, open->len - 1);
    }
    return open->len ? g_array_index(open, int, open->len - 1) : -1;
}

static void hint_at_habits(Problem *problem, const char *text)
{
    int unclosed = find_unclosed(text);
    if (unclosed >= 0) {
        Place place = place_of(text, (size_t)unclosed);
        problem_hint(problem, "The `(` at line %d, column %d is never closed.", place.line, place.column);
    }
    FOR_EACH_TOKEN (token, text) {
        if (token_is(token, "`"))
            problem_hint(problem, "Quote names with double quotes, and text with single quotes.");
        else if (token_is(token, "{") && (*token.end == '{' || *token.end == '%'))
            problem_hint(problem,
                         "croft has no templates: write `FROM orders` for `FROM {{ ref('orders') }}`.");
        else if (token.kind == TOKEN_WORD &&
                 (g_str_has_prefix(token.start, "‘") || g_str_has_prefix(token.start, "“")))
            problem_hint(problem, "Replace the curly quotes with straight ones.");
    }
}

static bool fail_to_parse(Db *db, const char *text, const json_t *refusal, GError **error)
{
    int offset = tree_offset(refusal);
    Token word = find_unquoted_name(db, text, offset);
    if (word.kind != TOKEN_END) {
        g_autofree char *name = token_text(word);
        fail(error, PROBLEM_QUOTE_IDENTIFIER, "`%s` is an SQL keyword", name);
        problem_hint(*error, "If it is a name, write it in double quotes: \"%s\".", name);
        return problem_offset(*error, offset_in(text, word));
    }
    const char *message = json_get_text(refusal, "error_message");
    fail(error, PROBLEM_SQL_SYNTAX, "%.*s", (int)strcspn(message, "\n"), message);
    hint_at_habits(*error, text);
    return problem_offset(*error, offset);
}

/* A PIVOT that must look at the data for its columns is several statements to DuckDB. */
static bool fail_for_kind(const char *text, ProblemCode not_select, GError **error)
{
    Token first = token_first(text);
    bool like_select = token_is(first, "select from with ( pivot pivot_wider unpivot describe summarize");
    FOR_EACH_TOKEN (token, text) {
        if (like_select && token_is(token, "pivot pivot_wider")) {
            fail(error, PROBLEM_PIVOT_NEEDS_VALUES,
                 "this PIVOT does not list the values that become its columns");
            return problem_offset(*error, offset_in(text, token));
        }
    }
    g_autofree char *word = token_text(first);
    g_autofree char *verb = g_ascii_strup(word, -1);
    fail(error, not_select, "%s is not a SELECT", like_select ? "this statement" : verb);
    return problem_offset(*error, offset_in(text, first));
}

bool syntax_fail(Db *db, const char *text, const json_t *refusal, ProblemCode not_select, GError **error)
{
    if (g_str_has_prefix(json_get_text(refusal, "error_message"), "Only SELECT"))
        return fail_for_kind(text, not_select, error);
    return fail_to_parse(db, text, refusal, error);
}
