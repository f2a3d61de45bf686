/* SQL cut into words, quoted text, comments and signs. DuckDB parses; tokens serve where it cannot be asked
 * or keeps no record: comments, semicolons, and lists of names. The text is valid UTF-8. */
#pragma once

#include "base/collections.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD,    /* a keyword, a plain name or digits */
    TOKEN_NAME,    /* "quoted" */
    TOKEN_TEXT,    /* 'quoted', E'escaped' or $tag$quoted$tag$ */
    TOKEN_COMMENT, /* of either form, without the line break that ends it */
    TOKEN_OPEN,    /* a quotation or a comment that the text ends inside */
    TOKEN_SIGN,    /* any other single character */
} TokenKind;

typedef struct {
    TokenKind kind;
    const char *start, *end;
} Token;

/* The first token of `text`, which may be a comment. */
Token token_scan(const char *text);

/* The first token of `text` that is no comment. */
Token token_first(const char *text);

/* Declares `Token token` and sets it to each token of the text that is no comment. */
#define FOR_EACH_TOKEN(token, text) \
    for (Token token = token_first(text); (token).kind != TOKEN_END; (token) = token_first((token).end))

/* Whether a token is one of `choices`: words or signs, in lower case, with a space between each two. */
bool token_is(Token token, const char *choices);

/* The token as it is written. */
char *token_text(Token token);

/* The name that a word or a quoted name stands for; NULL for any other token. */
char *token_name(Token token);

/* Where a name first stands in the text, quoted or not and in any case; NULL when it does not. */
const char *token_find(const char *text, const char *name);

/* Skips white space, which includes the no-break spaces of text pasted from a web page. */
const char *skip_space(const char *text);

/* The text with semicolons and wide spaces blanked and a line break added, each token at its offset. */
char *tokens_as_statement(const char *sql);
