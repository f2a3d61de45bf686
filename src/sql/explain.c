#include "sql/explain.h"

#include "base/suggest.h"
#include "duck/quote.h"
#include "sql/place.h"
#include "sql/token.h"

#define QUOTES_ADVICE "Double quotes make a name."

enum {
    MOST_LISTED = 12,
    MOST_MENDS = 20,
    MOST_ADVICE_BYTES = 500
};

/* The texts between double quotes, as in: Candidate bindings: "id", "name". */
static GStrv quoted_names(const char *text)
{
    GStrv names = strings_copy(NULL);
    for (const char *at = text ? strchr(text, '"') : NULL; at;) {
        Token token = token_scan(at);
        g_autofree char *name = token_name(token);
        if (name)
            strings_add(&names, name);
        at = strchr(token.end, '"');
    }
    return names;
}

/* DuckDB marks only a plain name as a missing column. */
static char *missing_column(const Problem *problem)
{
    static const char *const phrases[] = {"does not have a column named", "list not found in FROM clause",
                                          "side of join", NULL};
    if (problem_is(problem, PROBLEM_UNKNOWN_COLUMN))
        return g_strdup(json_get_text(problem_fields(problem)->details, "name"));
    FOR_EACH_STRING (phrase, phrases) {
        if (strstr(problem->message, phrase)) {
            g_auto(GStrv) names = quoted_names(problem->message);
            return names[0] ? g_strdup(names[g_strv_length(names) - 1]) : NULL;
        }
    }
    return NULL;
}

static void hint_with_columns(Problem *problem, const char *lead, Strings names)
{
    g_autoptr(GString) list = g_string_new(NULL);
    int count = strings_count(names);
    for (int i = 0; i < MIN(count, MOST_LISTED); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", names[i]);
    if (count > MOST_LISTED)
        g_string_append_printf(list, " and %d more", count - MOST_LISTED);
    if (count)
        problem_hint(problem, "%s %s.", lead, list->str);
}

/* For a problem that DuckDB gave no place. */
static void place_at_name(Problem *problem, const char *text, const char *name)
{
    const char *found = name && problem_fields(problem)->offset < 0 ? token_find(text, name) : NULL;
    if (found)
        problem_offset(problem, (int)(found - text));
}

/* DuckDB gives no place for a column of USING, and the name has often come up before. */
static void place_in_using(Problem *problem, const char *text, const char *name)
{
    if (problem_fields(problem)->offset >= 0 || !strstr(problem->message, "side of join"))
        return;
    bool inside = false;
    for (Token token = token_first(text); token.kind != TOKEN_END; token = token_first(token.end)) {
        g_autofree char *word = inside ? token_name(token) : NULL;
        if (word && g_ascii_strcasecmp(word, name) == 0) {
            problem_offset(problem, (int)(token.start - text));
            return;
        }
        inside = token_is(token, "using") || (inside && !token_is(token, ")"));
    }
}

static void explain_column(Problem *problem, const char *text, const char *name)
{
    ProblemFields *fields = problem_fields(problem);
    g_auto(GStrv) candidates = quoted_names(json_get_text(fields->details, "duckdb"));
    place_in_using(problem, text, name);
    problem_recode(problem, PROBLEM_UNKNOWN_COLUMN);
    problem_reword(problem, "there is no column `%s`", name);
    problem_detail(problem, "name", json_text(name));
    place_at_name(problem, text, name);
    json_object_del(fields->details, "duckdb");

    bool quoted = fields->offset >= 0 && (size_t)fields->offset < strlen(text) && text[fields->offset] == '"';
    const char *meant = suggest(name, STRINGS(candidates));
    if (meant) {
        problem_suggest(problem, name, STRINGS(candidates));
        problem_detail(problem, "suggestion", json_text(meant));
    } else if (quoted) {
        problem_hint(problem, QUOTES_ADVICE " For text, use single quotes: '%s'.", name);
    } else {
        hint_with_columns(problem, "The nearest columns are", STRINGS(candidates));
    }
}

bool explain_keyword(Problem *problem, const char *word)
{
    problem_recode(problem, PROBLEM_QUOTE_IDENTIFIER);
    problem_reword(problem, "`%s` is an SQL keyword", word);
    return problem_hint(problem, "If it is a name, write it in double quotes: \"%s\".", word);
}

bool explain_binding(Problem *problem, const char *text)
{
    if (problem_is_in_macro(problem))
        return false;
    g_autofree char *column = missing_column(problem);
    json_t *details = problem_fields(problem)->details;
    const char *advice = json_get_text(details, "duckdb");
    const char *name = json_get_text(details, "name");
    if (column) {
        explain_column(problem, text, column);
    } else if (strstr(problem->message, "cannot contain DEFAULT")) {
        explain_keyword(problem, "default");
    } else if (g_str_has_prefix(problem->message, "No function matches")) {
        problem_hint(problem,
                     "Cast an argument, as in `x::DOUBLE`; `croft describe ASSET` shows an input's types.");
        /* An operator has dozens of overloads, and their list would bury the message. */
        if (advice && strlen(advice) > MOST_ADVICE_BYTES)
            json_object_del(details, "duckdb");
    } else if (name && problem_is(problem, PROBLEM_SQL_INVALID)) {
        g_auto(GStrv) candidates = json_get_strings(details, "candidates");
        problem_hint(problem,
                     "The dialect is DuckDB's; `duckdb_functions()` and `duckdb_types()` list its names.");
        problem_suggest(problem, name, STRINGS(candidates));
        json_object_del(details, "duckdb");
    } else if (!name && advice && !strchr(advice, '\n')) {
        problem_hint(problem, "%s", advice);
        json_object_del(details, "duckdb");
    }
    g_auto(GStrv) mentioned = quoted_names(problem->message);
    place_at_name(problem, text, mentioned[0]);
    return false;
}

/* `text` with the column that `problem` misses replaced by the one that was likely meant, or else by NULL. */
static char *mend_column(const Problem *problem, const char *text)
{
    const ProblemFields *fields = problem_fields(problem);
    if (!problem_is(problem, PROBLEM_UNKNOWN_COLUMN) || problem_is_in_macro(problem) || fields->offset < 0 ||
        (size_t)fields->offset >= strlen(text))
        return NULL;
    Token last = token_scan(text + fields->offset);
    while (*last.end == '.')
        last = token_scan(last.end + 1);
    const char *meant = json_get_text(fields->details, "suggestion");
    g_autofree char *kept = g_strndup(text, meant ? (size_t)(last.start - text) : (size_t)fields->offset);
    return meant ? sql_format("%s%I%s", kept, meant, last.end) : sql_format("%sNULL%s", kept, last.end);
}

static const char *name_in(const Problem *problem)
{
    return json_get_text(problem_fields(problem)->details, "name");
}

/* Adds those after `problem` to `found`, with offsets in `text`. */
static void find_missing_columns(Db *db, const char *text, const Problem *problem, int tries, Problems *found)
{
    g_autofree char *mended = tries > 0 ? mend_column(problem, text) : NULL;
    g_autoptr(GError) next = NULL;
    g_autoptr(Columns) columns = mended ? db_describe(db, mended, &next) : NULL;
    if (!next)
        return;
    explain_binding(next, mended);
    if (!problem_is(next, PROBLEM_UNKNOWN_COLUMN))
        return;
    guint first = found->len;
    find_missing_columns(db, mended, problems_take(found, &next), tries - 1, found);
    for (guint i = first; i < found->len; i++) {
        ProblemFields *fields = problem_fields(found->pdata[i]);
        if (fields->offset > problem_fields(problem)->offset)
            fields->offset -= (int)strlen(mended) - (int)strlen(text);
    }
}

Problems *explain_other_columns(Db *db, const char *text, const Problem *problem)
{
    g_autoptr(Problems) found = problems_new();
    find_missing_columns(db, text, problem, MOST_MENDS, found);
    Problems *others = problems_new();
    g_auto(GStrv) told = NULL;
    FOR_EACH (const Problem, other, found) {
        if (g_str_equal(name_in(other), name_in(problem)) || strings_contain(STRINGS(told), name_in(other)))
            continue;
        strings_add(&told, name_in(other));
        g_ptr_array_add(others, g_error_copy(other));
    }
    return others;
}

void explain_with_input(Problem *problem, const char *table, const Columns *columns)
{
    const ProblemFields *fields = problem_fields(problem);
    if (!problem_is(problem, PROBLEM_UNKNOWN_COLUMN) || json_object_get(fields->details, "suggestion") ||
        g_str_has_prefix(fields->hint, QUOTES_ADVICE))
        return;
    g_auto(GStrv) names = columns_names(columns);
    g_autofree char *lead = g_strdup_printf("The columns of `%s` are", table);
    hint_with_columns(problem, lead, STRINGS(names));
    problem_suggest(problem, name_in(problem), STRINGS(names));
}

bool columns_require(const Columns *columns, Strings names, const char *subject, GError **error)
{
    FOR_EACH_STRING (name, names) {
        if (columns_find(columns, name))
            continue;
        g_auto(GStrv) known = columns_names(columns);
        fail(error, PROBLEM_UNKNOWN_COLUMN, "%s names `%s`, and the table has no such column", subject, name);
        problem_detail(*error, "name", json_text(name));
        hint_with_columns(*error, "Its columns are", STRINGS(known));
        g_autofree char *first_word = token_name(token_first(name));
        if (first_word && columns_find(columns, first_word))
            return problem_hint(*error, "Put commas between the names, and nothing else. %s",
                                problem_fields(*error)->hint);
        return problem_suggest(*error, name, STRINGS(known));
    }
    return true;
}
