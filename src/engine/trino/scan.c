/* Trino's parser is on the cluster, so this follows just enough of the grammar to tell where a table's name
 * can stand: after FROM, JOIN or TABLE, and after a comma in a FROM clause. */
#include "engine/scan.h"

#include "base/hash.h"
#include "engine/trino/tokens.h"
#include "sql/place.h"

#define QUERY_OPENERS "select with values table"
#define FROM_ENDERS "where group having order union intersect except select values"
#define VOLATILE_WORDS "current_date current_time current_timestamp localtime localtimestamp"
#define VOLATILE_CALLS "now rand random uuid shuffle"
#define FLOAT_AGGREGATES                                                                                    \
    "sum avg stddev stddev_pop stddev_samp variance var_pop var_samp corr covar_pop covar_samp regr_slope " \
    "regr_intercept geometric_mean kurtosis skewness"

/* The text between two brackets, or all of it. */
typedef struct {
    bool selects;    /* after SELECT or NEAREST, FROM is a clause, and no part of EXTRACT or TRIM */
    bool in_from;    /* a comma is followed by a relation */
    bool in_with;    /* a comma is followed by a CTE */
    bool recursive;  /* its CTEs see themselves */
    bool wants_name; /* of a relation or a CTE */
    GStrv ctes;
    char *open_cte; /* the one whose definition is being read */
} Level;

typedef struct {
    const char *text;
    const Library *library;
    GArray *levels;
    EngineScan *scan;
} Scanner;

static void level_clear(gpointer data)
{
    Level *level = data;
    g_strfreev(level->ctes);
    g_free(level->open_cte);
}

static Level *innermost(const Scanner *scanner)
{
    return &g_array_index(scanner->levels, Level, scanner->levels->len - 1);
}

static bool is_cte(const Scanner *scanner, const char *name)
{
    for (guint i = 0; i < scanner->levels->len; i++) {
        const Level *level = &g_array_index(scanner->levels, Level, i);
        if (strings_contain(STRINGS(level->ctes), name) ||
            (level->recursive && g_strcmp0(level->open_cte, name) == 0))
            return true;
    }
    return false;
}

static void note_relation(Scanner *scanner, Token token)
{
    int offset = (int)(token.start - scanner->text);
    g_auto(GStrv) parts = trino_read_name(&token);
    bool called = token_is(token, "("), plain = strings_count(STRINGS(parts)) == 1;
    if (!parts[0] || (plain && (called || is_cte(scanner, parts[0]))))
        return;
    g_autofree char *spelt = plain ? g_strdup(parts[0]) : trino_spell_name(STRINGS(parts));
    g_autofree char *name = g_strconcat(spelt, called ? "()" : "", NULL);
    json_t *found = plain ? scanner->scan->tables : scanner->scan->outside;
    if (!json_object_get(found, name))
        json_object_set_new(found, name, json_integer(offset));
}

static void close_cte(Level *level)
{
    g_autofree char *name = g_steal_pointer(&level->open_cte);
    if (name)
        strings_add(&level->ctes, name);
}

static void take_name(Scanner *scanner, Token token)
{
    Level *level = innermost(scanner);
    level->wants_name = false;
    if (!level->in_with) {
        note_relation(scanner, token);
        return;
    }
    g_auto(GStrv) parts = trino_read_name(&token);
    string_set(&level->open_cte, parts[0]);
}

static void open_level(Scanner *scanner, Token token, Token before)
{
    Level *outer = innermost(scanner);
    bool holds_query = token_is(trino_token(token.end), QUERY_OPENERS);
    Level level = {.selects = outer->in_from && token_is(before, "nearest"),
                   .in_from = outer->wants_name && !holds_query};
    level.wants_name = level.in_from;
    outer->wants_name = false;
    if (outer->in_with && token_is(before, ")")) {
        close_cte(outer);
        outer->in_with = false;
    }
    g_array_append_val(scanner->levels, level);
}

/* WINDOW may also be a column's name. So may LIMIT, OFFSET and FETCH, but no comma follows those clauses. */
static bool ends_from(Token token)
{
    return token_is(token, FROM_ENDERS) ||
           (token_is(token, "window") && token_is(trino_token(trino_token(token.end).end), "as"));
}

static void take_keyword(Scanner *scanner, Token token, Token before)
{
    Level *level = innermost(scanner);
    if (token_is(token, "with") && (!before.start || token_is(before, "("))) {
        level->in_with = level->wants_name = true;
    } else if (token_is(token, "table")) {
        close_cte(level);
        level->in_with = false;
        level->wants_name = true;
    } else if (token_is(token, "join") ||
               (token_is(token, "from") && level->selects && !token_is(before, "distinct"))) {
        level->in_from = level->wants_name = true;
    } else if (ends_from(token)) {
        close_cte(level);
        level->selects |= token_is(token, "select");
        level->in_from = level->in_with = false;
    } else if (token_is(token, ",")) {
        close_cte(level);
        level->wants_name = level->in_from || level->in_with;
    }
}

static bool refuse_at(const Scanner *scanner, Token token, GError **error)
{
    return problem_offset(*error, (int)(token.start - scanner->text));
}

static bool take_call(Scanner *scanner, Token token, GError **error)
{
    EngineScan *scan = scanner->scan;
    bool called = token_is(trino_token(token.end), "(");
    scan->aggregates |= called && token_is(token, FLOAT_AGGREGATES);
    if (scan->volatile_offset < 0 &&
        (token_is(token, VOLATILE_WORDS) || (called && token_is(token, VOLATILE_CALLS))))
        scan->volatile_offset = (int)(token.start - scanner->text);
    g_autofree char *name = called ? token_name(token) : NULL;
    bool variable = called && token_is(token, "getvariable");
    if (!variable && !(name && library_macro(scanner->library, name)))
        return true;
    fail(error, PROBLEM_ASSET_INVALID, "`%s` is %s, and SQL on an engine cannot use one", name,
         variable ? "DuckDB's way to read a variable" : "a macro");
    problem_hint(*error, "Write it out in Trino's SQL, or use it in a local asset that this one reads.");
    return refuse_at(scanner, token, error);
}

static bool take_token(Scanner *scanner, Token token, Token before, GError **error)
{
    Level *level = innermost(scanner);
    bool closes = token_is(token, ") ]");
    if (token.kind == TOKEN_OPEN || (closes && scanner->levels->len == 1)) {
        fail(error, PROBLEM_SQL_SYNTAX, closes ? "this bracket closes nothing" : "this is never closed");
        return refuse_at(scanner, token, error);
    }
    if (token_is(before, ";") && !token_is(token, ";")) {
        fail(error, PROBLEM_SQL_NOT_ONE_STATEMENT, "a second statement starts here");
        return refuse_at(scanner, token, error);
    }
    if (token_is(before, "."))
        return true;
    if (closes)
        g_array_set_size(scanner->levels, scanner->levels->len - 1);
    else if (token_is(token, "( ["))
        open_level(scanner, token, before);
    else if (token_is(token, "recursive") && token_is(before, "with"))
        level->recursive = true;
    else if (level->wants_name && !token_is(token, "table"))
        take_name(scanner, token);
    else
        take_keyword(scanner, token, before);
    return take_call(scanner, token, error);
}

static bool take_all(Scanner *scanner, GError **error)
{
    g_autoptr(GString) normal = g_string_new(NULL);
    Token before = {0};
    for (Token token = trino_token(scanner->text); token.kind != TOKEN_END; token = trino_token(token.end)) {
        if (!take_token(scanner, token, before, error))
            return false;
        g_autofree char *text = token.kind == TOKEN_WORD
                                    ? g_ascii_strdown(token.start, token.end - token.start)
                                    : token_text(token);
        if (!token_is(token, ";"))
            g_string_append_printf(normal, "%s ", text);
        before = token;
    }
    scanner->scan->fingerprint = hash_text(normal->str);
    if (scanner->levels->len == 1)
        return true;
    fail(error, PROBLEM_SQL_SYNTAX, "the text ends with a bracket still open");
    return refuse_at(scanner, before, error);
}

EngineScan *engine_scan(const char *text, ScanForm form, const Library *library, GError **error)
{
    g_autoptr(EngineScan) scan = g_new(EngineScan, 1);
    *scan = (EngineScan){json_object(), json_object(), .volatile_offset = -1};
    g_autoptr(GArray) levels = g_array_new(FALSE, TRUE, sizeof(Level));
    g_array_set_clear_func(levels, level_clear);
    g_array_set_size(levels, 1);
    Scanner scanner = {text, library, levels, scan};
    Token first = trino_token(text);
    if (form == SCAN_SELECT && !token_is(first, QUERY_OPENERS " (")) {
        fail(error, PROBLEM_SQL_NOT_SELECT, "the file holds no SELECT");
        if (token_is(first, "from"))
            problem_hint(*error, "In Trino's SQL, SELECT comes first: `SELECT * FROM …`.");
        refuse_at(&scanner, first, error);
        return NULL;
    }
    return take_all(&scanner, error) ? g_steal_pointer(&scan) : NULL;
}

void engine_scan_free(EngineScan *scan)
{
    json_decref(scan->tables);
    json_decref(scan->outside);
    g_free(scan->fingerprint);
    g_free(scan);
}

char *engine_name_within(const char *name, const char *catalog, const char *schema)
{
    Token token = trino_token(name);
    g_auto(GStrv) parts = trino_read_name(&token);
    int count = strings_count(STRINGS(parts));
    bool within =
        count > 1 && g_str_equal(parts[count - 2], schema) && (count == 2 || g_str_equal(parts[0], catalog));
    return within ? g_strdup(parts[count - 1]) : NULL;
}
