#include "sql/token.h"

enum {
    ZERO_WIDTH_SPACE = 0x200B,
    BYTE_ORDER_MARK = 0xFEFF
};

static bool is_space(const char *at)
{
    gunichar character = g_utf8_get_char(at);
    return g_unichar_isspace(character) || character == ZERO_WIDTH_SPACE || character == BYTE_ORDER_MARK;
}

const char *skip_space(const char *text)
{
    while (is_space(text))
        text = g_utf8_next_char(text);
    return text;
}

static const char *skip_word(const char *at, bool with_dollars)
{
    while (g_ascii_isalnum(*at) || *at == '_' || (with_dollars && *at == '$') ||
           ((*at & 0x80) && !is_space(at)))
        at = g_utf8_next_char(at);
    return at;
}

/* Each of these three returns the end of what starts at `at`, or NULL when it has none. */

static const char *skip_quoted(const char *at, bool backslashes)
{
    char quote = *at++;
    for (; *at; at++) {
        bool escaped = (*at == quote && at[1] == quote) || (backslashes && *at == '\\' && at[1]);
        if (escaped)
            at++;
        else if (*at == quote)
            return at + 1;
    }
    return NULL;
}

static const char *skip_dollar_quoted(const char *at, const char *tag_end)
{
    size_t tag_length = (size_t)(tag_end - at);
    for (const char *dollar = strchr(tag_end, '$'); dollar; dollar = strchr(dollar + 1, '$'))
        if (strncmp(dollar, at, tag_length) == 0)
            return dollar + tag_length;
    return NULL;
}

static const char *skip_block_comment(const char *at)
{
    int depth = 0;
    while (*at) {
        bool opens = at[0] == '/' && at[1] == '*';
        bool closes = at[0] == '*' && at[1] == '/';
        depth += opens - closes;
        at += opens || closes ? 2 : 1;
        if (depth == 0)
            return at;
    }
    return NULL;
}

static Token enclosed(TokenKind kind, const char *start, const char *end)
{
    return end ? (Token){kind, start, end} : (Token){TOKEN_OPEN, start, start + strlen(start)};
}

Token token_scan(const char *text)
{
    const char *at = skip_space(text);
    if (!*at)
        return (Token){TOKEN_END, at, at};
    if (at[0] == '-' && at[1] == '-')
        return (Token){TOKEN_COMMENT, at, at + strcspn(at, "\r\n")};
    if (at[0] == '/' && at[1] == '*')
        return enclosed(TOKEN_COMMENT, at, skip_block_comment(at));
    if (*at == '\'' || *at == '"')
        return enclosed(*at == '"' ? TOKEN_NAME : TOKEN_TEXT, at, skip_quoted(at, false));
    if (g_ascii_tolower(at[0]) == 'e' && at[1] == '\'')
        return enclosed(TOKEN_TEXT, at, skip_quoted(at + 1, true));
    if (*at == '$') {
        const char *tag_end = skip_word(at + 1, false);
        if (*tag_end == '$' && !g_ascii_isdigit(at[1]))
            return enclosed(TOKEN_TEXT, at, skip_dollar_quoted(at, tag_end + 1));
        return (Token){TOKEN_SIGN, at, at + 1};
    }
    const char *end = skip_word(at, true);
    return end > at ? (Token){TOKEN_WORD, at, end} : (Token){TOKEN_SIGN, at, at + 1};
}

Token token_first(const char *text)
{
    Token token = token_scan(text);
    while (token.kind == TOKEN_COMMENT)
        token = token_scan(token.end);
    return token;
}

bool token_is(Token token, const char *choices)
{
    if (token.kind != TOKEN_WORD && token.kind != TOKEN_SIGN)
        return false;
    size_t length = (size_t)(token.end - token.start);
    for (const char *choice = choices, *end = choices; *end; choice = end + 1) {
        end = strchrnul(choice, ' ');
        if ((size_t)(end - choice) == length && g_ascii_strncasecmp(choice, token.start, length) == 0)
            return true;
    }
    return false;
}

char *token_text(Token token)
{
    return g_strndup(token.start, (size_t)(token.end - token.start));
}

char *token_name(Token token)
{
    if (token.kind != TOKEN_NAME)
        return token.kind == TOKEN_WORD ? token_text(token) : NULL;
    GString *name = g_string_new(NULL);
    for (const char *at = token.start + 1; at < token.end - 1; at += *at == '"' ? 2 : 1)
        g_string_append_c(name, *at);
    return g_string_free(name, FALSE);
}

const char *token_find(const char *text, const char *name)
{
    FOR_EACH_TOKEN (token, text) {
        g_autofree char *found = token_name(token);
        if (found && g_ascii_strcasecmp(found, name) == 0)
            return token.start;
    }
    return NULL;
}

char *tokens_as_statement(const char *sql)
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
