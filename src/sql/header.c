#include "sql/header.h"

#include "base/duration.h"
#include "sql/place.h"
#include "sql/token.h"

enum {
    MOST_PROBLEMS = 20,
    MOST_LINES_SEARCHED = 200, /* for near misses */
    MOST_KEY_COLUMNS = 100
};

static const char *const NAMES[] = {"description", "column",  "key",    "check", "warn",
                                    "maxAge",      "history", "engine", NULL};

/* A comment of the form `-- name: value`. */
typedef struct {
    Token name;
    const char *value; /* to the end of the comment */
    Place place;       /* of the name */
} Entry;

static bool is_name_character(char character)
{
    return g_ascii_isalnum(character) || character == '_' || character == '-';
}

static bool entry_read(Entry *entry, const char *comment, Place place)
{
    if (*comment != '-')
        return false;
    const char *start = skip_space(comment + strspn(comment, "-"));
    const char *end = start;
    while (is_name_character(*end))
        end++;
    const char *colon = skip_space(end);
    bool url_or_cast = g_str_has_prefix(colon, "://") || g_str_has_prefix(colon, "::");
    if (!g_ascii_isalpha(*start) || *colon != ':' || url_or_cast)
        return false;
    place.column += (int)g_utf8_pointer_to_offset(comment, start);
    *entry = (Entry){{TOKEN_WORD, start, end}, skip_space(colon + 1), place};
    return true;
}

static Problem *placed(Problem *problem, const Entry *entry)
{
    problem_at(problem, NULL, entry->place.line, entry->place.column);
    return problem;
}

/* Reads up to a comma, and moves `token` past it. Several words in a row are one name, as written. */
static char *read_key_column(Token *token)
{
    Token first = *token;
    const char *end = first.start;
    for (; token->kind != TOKEN_END && !token_is(*token, ", ;"); *token = token_first(token->end))
        end = token->end;
    *token = token_first(token->end);
    if (first.kind == TOKEN_NAME && end == first.end)
        return token_name(first);
    size_t length = (size_t)(end - first.start);
    bool quoted = length > 2 && strchr("'`", *first.start) && end[-1] == *first.start;
    return quoted ? g_strndup(first.start + 1, length - 2) : g_strndup(first.start, length);
}

/* The list without the brackets that SQL or TypeScript would put around it. */
static char *unbracketed(const char *list)
{
    Token first = token_first(list);
    Token last = first;
    FOR_EACH_TOKEN (token, list)
        last = token_is(token, ";") ? last : token;
    bool bracketed =
        (token_is(first, "(") && token_is(last, ")")) || (token_is(first, "[") && token_is(last, "]"));
    return bracketed ? g_strndup(first.end, (size_t)(last.start - first.end)) : g_strdup(list);
}

static bool has_column(Strings key, const char *name)
{
    FOR_EACH_STRING (column, key)
        if (g_ascii_strcasecmp(column, name) == 0)
            return true;
    return false;
}

static void take_key(Header *header, const Entry *entry)
{
    const char *fault = header->key_line ? "the header has a second `key` line" : NULL;
    header->key_line = entry->place.line;
    g_autofree char *list = unbracketed(entry->value);
    for (Token token = token_first(list); !fault && token.kind != TOKEN_END;) {
        g_autofree char *column = read_key_column(&token);
        if (!*column)
            fault = "a name is missing from `key`";
        else if (strings_count(STRINGS(header->key)) == MOST_KEY_COLUMNS)
            fault = "`key` names more than 100 columns";
        else if (!has_column(STRINGS(header->key), column))
            strings_add(&header->key, column);
    }
    if (!fault && !header->key[0])
        fault = "`key` names no column";
    if (fault)
        problem_hint(
            placed(problems_add(header->problems, SEVERITY_ERROR, PROBLEM_ASSET_INVALID, "%s", fault), entry),
            "List the key's columns on one line: `-- key: day, region`.");
}

static void take_check(Header *header, const Entry *entry)
{
    HeaderCheck *check = g_new(HeaderCheck, 1);
    *check = (HeaderCheck){g_strdup(entry->value), entry->place.line, token_is(entry->name, "check")};
    g_ptr_array_add(header->checks, check);
}

static void take_column(Header *header, const Entry *entry)
{
    Token first = token_first(entry->value);
    const char *colon = strchr(first.kind == TOKEN_NAME ? first.end : entry->value, ':');
    if (!colon || colon == entry->value || !*skip_space(colon + 1)) {
        problem_hint(placed(problems_add(header->problems, SEVERITY_ERROR, PROBLEM_ASSET_INVALID,
                                         "`column` needs a name, a colon and a description"),
                            entry),
                     "Write it as `-- column: revenue: Net of refunds`.");
        return;
    }
    g_autofree char *name = first.kind == TOKEN_NAME
                                ? token_name(first)
                                : g_strchomp(g_strndup(entry->value, (size_t)(colon - entry->value)));
    json_array_append_new(header->columns, json_pack("{s:s, s:s, s:i}", "name", name, "description",
                                                     skip_space(colon + 1), "line", entry->place.line));
}

static void take_max_age(Header *header, const Entry *entry)
{
    bool repeated = header->max_age_ms > 0;
    if (!repeated && duration_parse(entry->value, &header->max_age_ms) && header->max_age_ms > 0)
        return;
    Problem *problem = problems_add(header->problems, SEVERITY_ERROR, PROBLEM_ASSET_INVALID, "%s",
                                    repeated ? "the header has a second `maxAge` line"
                                             : "`maxAge` must be a length of time above zero");
    problem_hint(placed(problem, entry), "Write it once, as a number and a unit: `-- maxAge: 2 hours`.");
}

static void take_history(Header *header, const Entry *entry)
{
    bool on = g_ascii_strcasecmp(entry->value, "true") == 0;
    header->history_line = on ? entry->place.line : 0;
    if (!on && g_ascii_strcasecmp(entry->value, "false") != 0)
        problem_hint(placed(problems_add(header->problems, SEVERITY_ERROR, PROBLEM_ASSET_INVALID,
                                         "`history` must be true or false"),
                            entry),
                     "Write `-- history: true`. If this is a plain comment, leave out the colon.");
}

static void take_text(Header *header, HeaderText *field, const Entry *entry)
{
    g_autofree char *name = token_text(entry->name);
    if (field->text)
        placed(problems_add(header->problems, SEVERITY_ERROR, PROBLEM_ASSET_INVALID,
                            "the header has a second `%s` line", name),
               entry);
    string_set(&field->text, entry->value);
    field->line = entry->place.line;
}

static void refuse_name(Problems *problems, const Entry *entry)
{
    g_autofree char *name = token_text(entry->name);
    Problem *problem = problems_add(problems, SEVERITY_ERROR, PROBLEM_HEADER_UNKNOWN_KEY,
                                    "the header does not take `%s`", name);
    problem_hint(
        placed(problem, entry),
        "It takes description, column, key, check, warn, maxAge, history and engine. If this is a plain comment, leave out the colon.");
    problem_suggest(problem, name, NAMES);
}

static void warn_of_late_entry(Header *header, const Entry *entry)
{
    g_autofree char *name = token_text(entry->name);
    placed(problems_add(header->problems, SEVERITY_WARNING, PROBLEM_HEADER_IGNORED,
                        "this `%s` line stands below the first line of SQL, where it is only a comment",
                        name),
           entry);
}

/* Comments that were most likely meant as part of the header. */
static const struct {
    const char *pattern;
    bool after_check; /* only on the line after a `check` or a `warn` */
    const char *hint;
} NEAR_MISSES[] = {
    {"(?i)^--+\\s*(primary|unique) keys?\\s*:", false, "Write it as `-- key: day, region`."},
    {"(?i)^--+\\s*(key|check|warn)\\s*(=|：|(unique|not_null|min_rows)\\()", false,
     "Put a plain colon after the name: `-- key: id`, `-- check: amount > 0`."},
    {"^/\\*(?s:.*\\n)?[ \\t*]*(key|check|warn):", false,
     "The header is made of `--` comments: `-- key: id`."},
    {"^--\\s*(AND|OR)\\s", true,
     "A check ends with its line. Join the two lines, or give each its own `check:`."},
};

static void warn_of_near_miss(Header *header, const char *comment, Place place)
{
    const HeaderCheck *check = header->checks->len ? header->checks->pdata[header->checks->len - 1] : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(NEAR_MISSES); i++) {
        if (NEAR_MISSES[i].after_check && (!check || check->line != place.line - 1))
            continue;
        if (!g_regex_match_simple(NEAR_MISSES[i].pattern, comment, 0, 0))
            continue;
        Problem *problem = problems_add(header->problems, SEVERITY_WARNING, PROBLEM_HEADER_IGNORED,
                                        "this looks like part of the header, and is only a comment");
        problem_at(problem, NULL, place.line, place.column);
        problem_hint(problem, "%s", NEAR_MISSES[i].hint);
    }
}

/* `unless_engine` gets what is wrong with the entry if no `engine` comes. */
static void take_entry(Header *header, const Entry *entry, GString *description, Problems *unless_engine)
{
    if (token_is(entry->name, "schedule timeout"))
        refuse_name(unless_engine, entry);
    if (token_is(entry->name, "description"))
        g_string_append_printf(description, "%s%s", description->len && *entry->value ? " " : "",
                               entry->value);
    else if (token_is(entry->name, "column"))
        take_column(header, entry);
    else if (token_is(entry->name, "key"))
        take_key(header, entry);
    else if (token_is(entry->name, "check warn"))
        take_check(header, entry);
    else if (token_is(entry->name, "maxAge"))
        take_max_age(header, entry);
    else if (token_is(entry->name, "history"))
        take_history(header, entry);
    else if (token_is(entry->name, "engine"))
        take_text(header, &header->engine, entry);
    else if (token_is(entry->name, "schedule timeout"))
        take_text(header, token_is(entry->name, "schedule") ? &header->schedule : &header->timeout, entry);
    else
        refuse_name(header->problems, entry);
}

/* The place of `to`, given that of `from`. */
static Place advance(Place place, const char *from, const char *to)
{
    Place step = place_of(from, (size_t)(to - from));
    return step.line == 1 ? (Place){place.line, place.column + step.column - 1}
                          : (Place){place.line + step.line - 1, step.column};
}

static void header_check_free(gpointer data)
{
    HeaderCheck *check = data;
    g_free(check->text);
    g_free(check);
}

Header *header_parse(const char *source)
{
    Header *header = g_new0(Header, 1);
    header->key = strings_copy(NULL);
    header->checks = g_ptr_array_new_with_free_func(header_check_free);
    header->columns = json_array();
    header->problems = problems_new();
    g_autoptr(GString) description = g_string_new(NULL);
    g_autoptr(Problems) unless_engine = problems_new();

    Place place = {1, 1};
    const char *counted = source;
    int sql_line = 0; /* of the latest token that is no comment */
    for (Token token = token_scan(source);
         token.kind != TOKEN_END && header->problems->len + unless_engine->len < MOST_PROBLEMS;
         token = token_scan(token.end)) {
        place = advance(place, counted, token.start);
        counted = token.start;
        if (token.kind != TOKEN_COMMENT) {
            sql_line = place.line;
            continue;
        }
        g_autofree char *comment = g_strchomp(token_text(token));
        Entry entry;
        bool is_entry = entry_read(&entry, comment, place);
        if (!sql_line && is_entry)
            take_entry(header, &entry, description, unless_engine);
        else if (!sql_line && place.line <= MOST_LINES_SEARCHED)
            warn_of_near_miss(header, comment, place);
        else if (is_entry && place.line > sql_line && token_is(entry.name, "key check warn maxAge engine"))
            warn_of_late_entry(header, &entry);
    }
    if (!header->engine.text)
        problems_copy(header->problems, unless_engine);
    header->description = description->len ? g_strdup(description->str) : NULL;
    return header;
}

void header_free(Header *header)
{
    g_free(header->description);
    g_free(header->engine.text);
    g_free(header->schedule.text);
    g_free(header->timeout.text);
    json_decref(header->columns);
    g_strfreev(header->key);
    g_ptr_array_unref(header->checks);
    g_ptr_array_unref(header->problems);
    g_free(header);
}
