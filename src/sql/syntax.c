/* The parser says only where it stopped. The usual slips are found by mending the text there, and asking it
 * whether that helps. */
#include "sql/syntax.h"

#include "base/suggest.h"
#include "sql/explain.h"
#include "sql/place.h"
#include "sql/token.h"
#include "sql/tree.h"
#include "sql/vocabulary.h"

enum {
    SUSPECTS = 3, /* the parser stops at a slip, or up to two tokens after it */
    MOST_PIVOTS = 100
};

typedef struct {
    Db *db;
    const char *text;
    int offset;
    Token recent[SUSPECTS + 1]; /* the one at `offset`, and those before it */
} Stop;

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

static Stop stop_at(Db *db, const char *text, int offset)
{
    Stop stop = {.db = db, .text = text, .offset = offset};
    FOR_EACH_TOKEN (token, text) {
        if (offset_in(text, token) > offset)
            break;
        memmove(stop.recent + 1, stop.recent, SUSPECTS * sizeof token);
        stop.recent[0] = token;
    }
    return stop;
}

/* Whether the parser gets past its stop, and past the token's neighbour, with `mend` in the token's place. */
static bool mend_helps(const Stop *stop, Token token, const char *mend)
{
    const char *text = stop->text;
    g_autofree char *mended = g_strdup_printf("%.*s%s%s", offset_in(text, token), text, mend, token.end);
    g_autoptr(GError) ignored = NULL;
    g_autoptr(json_t) tree = tree_parse(stop->db, mended, &ignored);
    int reached = tree_offset(tree) - (int)(strlen(mended) - strlen(text));
    return tree && (!json_get_bool(tree, "error") ||
                    reached > MAX(stop->offset, offset_in(text, token_first(token.end))));
}

static bool blame_unquoted_name(const Stop *stop, int suspect, Problem *problem)
{
    Token token = stop->recent[suspect];
    if (!stands_as_name(stop->recent[suspect + 1], token))
        return false;
    g_autofree char *name = token_text(token);
    g_autofree char *quoted = g_strconcat("\"", name, "\"", NULL);
    if (!mend_helps(stop, token, quoted))
        return false;
    explain_keyword(problem, name);
    problem_offset(problem, offset_in(stop->text, token));
    return true;
}

static bool blame_misspelling(const Stop *stop, int suspect, Problem *problem)
{
    static const char *const keywords[] = {
        "SELECT",  "DISTINCT", "FROM", "WHERE", "GROUP", "ORDER", "HAVING", "LIMIT",   "JOIN",  "LEFT",
        "QUALIFY", "UNION",    "WITH", "WHEN",  "THEN",  "ELSE",  "AND",    "BETWEEN", "USING", NULL};
    Token token = stop->recent[suspect];
    g_autofree char *word = token.kind == TOKEN_WORD ? token_text(token) : NULL;
    const char *keyword = word && !word_is_reserved(word) ? suggest(word, keywords) : NULL;
    if (!keyword || ABS((int)strlen(keyword) - (int)strlen(word)) > 1 || !mend_helps(stop, token, keyword))
        return false;
    problem_hint(problem, "Did you mean `%s` for `%s`?", keyword, word);
    return true;
}

static void blame_missing_comma(const Stop *stop, Problem *problem)
{
    Token token = stop->recent[0];
    g_autofree char *name = token_name(token);
    if (!name || (token.kind == TOKEN_WORD && word_is_reserved(name)))
        return;
    g_autofree char *listed = g_strdup_printf(", %.*s", (int)(token.end - token.start), token.start);
    if (mend_helps(stop, token, listed))
        problem_hint(problem, "A comma may be missing before `%s`.", name);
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

static bool opens_foreign_comment(const char *text, Token token)
{
    bool opens_line = token.start == text || token.start[-1] == '\n';
    return opens_line &&
           ((token_is(token, "#") && !g_ascii_isdigit(*token.end)) || g_str_has_prefix(token.start, "//"));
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
        else if (token_is(token, "top") && g_ascii_isdigit(*skip_space(token.end)))
            problem_hint(problem, "For the first rows, end the SELECT with `LIMIT n`.");
        else if (token_is(token, "{") && (*token.end == '{' || *token.end == '%'))
            problem_hint(problem,
                         "croft has no templates: write `FROM orders` for `FROM {{ ref('orders') }}`.");
        else if (opens_foreign_comment(text, token))
            problem_hint(problem, "In SQL a comment starts with `--`, and so does each line of the header.");
        else if (token_is(token, "from join") && g_str_has_prefix(skip_space(token.end), "files/"))
            problem_hint(
                problem,
                "A path needs single quotes, and only `croft query` reads files: an asset reads an ingest's table.");
        else if (token.kind == TOKEN_WORD &&
                 (g_str_has_prefix(token.start, "‘") || g_str_has_prefix(token.start, "“")))
            problem_hint(problem, "Replace the curly quotes with straight ones.");
    }
}

static bool fail_to_parse(Db *db, const char *text, const json_t *refusal, GError **error)
{
    const char *message = json_get_text(refusal, "error_message");
    fail(error, PROBLEM_SQL_SYNTAX, "%.*s", (int)strcspn(message, "\n"), message);
    problem_offset(*error, tree_offset(refusal));

    Stop stop = stop_at(db, text, tree_offset(refusal));
    for (int suspect = 0; suspect < SUSPECTS; suspect++)
        if (blame_unquoted_name(&stop, suspect, *error) || blame_misspelling(&stop, suspect, *error))
            return false;
    blame_missing_comma(&stop, *error);
    hint_at_habits(*error, text);
    return false;
}

/* Whether `IN (` follows within the PIVOT's own brackets, and opens something other than a subquery. */
static bool lists_values(Token pivot)
{
    int depth = 0;
    FOR_EACH_TOKEN (token, pivot.end) {
        depth += token_is(token, "(") - token_is(token, ")");
        if (depth < 0)
            break;
        Token next = token_first(token.end);
        if (token_is(token, "in") && token_is(next, "("))
            return !token_is(token_first(next.end), "select from with");
    }
    return false;
}

/* The first PIVOT that lists no values, or else the first of all. Its `start` is NULL if there is none. */
static Token find_open_pivot(const char *text)
{
    Token first = {0};
    int looked_at = 0;
    FOR_EACH_TOKEN (token, text) {
        if (!token_is(token, "pivot pivot_wider"))
            continue;
        if (++looked_at <= MOST_PIVOTS && !lists_values(token))
            return token;
        first = first.start ? first : token;
    }
    return first;
}

/* A PIVOT that must look at the data for its columns is several statements to DuckDB. */
static bool fail_for_kind(const char *text, ProblemCode not_select, GError **error)
{
    Token first = token_first(text);
    bool like_select = token_is(first, "select from with ( pivot pivot_wider unpivot describe summarize");
    Token pivot = find_open_pivot(text);
    if (like_select && pivot.start) {
        fail(error, PROBLEM_PIVOT_NEEDS_VALUES,
             "this PIVOT does not list the values that become its columns");
        return problem_offset(*error, offset_in(text, pivot));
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
