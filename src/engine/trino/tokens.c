#include "engine/trino/tokens.h"

#include "duck/quote.h"

Token trino_token(const char *text)
{
    for (;;) {
        const char *at = skip_space(text);
        const char *comment_end = g_str_has_prefix(at, "/*") ? strstr(at + 2, "*/") : NULL;
        if (*at == '$')
            return (Token){TOKEN_SIGN, at, at + 1};
        const char *digits_end = at + strspn(at, "0123456789_");
        if (g_ascii_isdigit(*at) && *digits_end == '.') /* the point of `100.` qualifies no name */
            return (Token){TOKEN_WORD, at, digits_end + 1};
        if (g_ascii_tolower(*at) == 'e' && at[1] == '\'')
            return (Token){TOKEN_WORD, at, at + 1};
        Token token = comment_end ? (Token){TOKEN_COMMENT, at, comment_end + 2} : token_scan(at);
        if (token.kind != TOKEN_COMMENT)
            return token;
        text = token.end;
    }
}

char *trino_statement(const char *text)
{
    char *statement = g_strconcat(text, "\n", NULL);
    for (Token token = trino_token(text); token.kind != TOKEN_END; token = trino_token(token.end))
        if (token_is(token, ";"))
            statement[token.start - text] = ' ';
    return statement;
}

GStrv trino_read_name(Token *token)
{
    g_autoptr(GStrvBuilder) parts = g_strv_builder_new();
    while (token->kind == TOKEN_WORD || token->kind == TOKEN_NAME) {
        g_autofree char *part = token_name(*token);
        g_autofree char *lower = g_utf8_strdown(part, -1);
        g_strv_builder_add(parts, lower);
        *token = trino_token(token->end);
        if (!token_is(*token, "."))
            break;
        *token = trino_token(token->end);
    }
    return g_strv_builder_end(parts);
}

char *trino_spell_name(Strings parts)
{
    GString *name = g_string_new(NULL);
    FOR_EACH_STRING (part, parts) {
        bool plain =
            *part && !g_ascii_isdigit(*part) && !part[strspn(part, "abcdefghijklmnopqrstuvwxyz0123456789_")];
        sql_item(name, ".", plain ? "%s" : "%I", part);
    }
    return g_string_free(name, FALSE);
}
