/* Jansson's lexer takes about a hundred instructions for a byte. This builds the same values from the common
 * tokens of compact JSON, and leaves the rest to Jansson: one token, or else the whole text. So Jansson alone
 * decides what is refused. */
#include "base/json.h"

enum {
    MOST_DEPTH = 200,
    MOST_DIGITS = 18 /* they always fit in 63 bits */
};

typedef struct {
    const char *at, *end;
    size_t flags;
} JsonParser;

static bool take(JsonParser *parser, char wanted)
{
    bool found = parser->at < parser->end && *parser->at == wanted;
    parser->at += found;
    return found;
}

static json_t *load_token(const JsonParser *parser, const char *start)
{
    return json_loadb(start, (size_t)(parser->at - start), parser->flags, NULL);
}

/* Moves from an opening quote to just past the closing one. Returns whether the bytes between are the value.
 */
static bool pass_string(JsonParser *parser)
{
    const char *start = parser->at + 1, *at = start;
    bool plain = true;
    unsigned char bits = 0;
    for (; at < parser->end && *at != '"'; at++) {
        bits |= (unsigned char)*at;
        if (*at == '\\' || (unsigned char)*at < ' ') {
            plain = false;
            at += at + 1 < parser->end;
        }
    }
    parser->at = at;
    return take(parser, '"') && plain && (bits < 0x80 || g_utf8_validate(start, at - start, NULL));
}

static json_t *parse_string(JsonParser *parser)
{
    const char *start = parser->at;
    return pass_string(parser) ? json_stringn_nocheck(start + 1, (size_t)(parser->at - start - 2))
                               : load_token(parser, start);
}

static bool is_word(const char *start, size_t length, const char *word)
{
    return length == strlen(word) && memcmp(start, word, length) == 0;
}

static json_t *parse_bare(JsonParser *parser)
{
    const char *start = parser->at, *at = start;
    uint64_t number = 0;
    bool digits = true;
    for (; at < parser->end && *at != ',' && *at != '}' && *at != ']'; at++) {
        digits &= *at >= '0' && *at <= '9';
        number = number * 10 + (uint64_t)(*at - '0');
    }
    parser->at = at;
    size_t length = (size_t)(at - start);
    if (digits && length > 0 && length <= MOST_DIGITS && (*start != '0' || length == 1))
        return parser->flags & JSON_DECODE_INT_AS_REAL ? json_real((double)number)
                                                       : json_integer((json_int_t)number);
    if (is_word(start, length, "null"))
        return json_null();
    if (is_word(start, length, "true") || is_word(start, length, "false"))
        return json_boolean(*start == 't');
    return load_token(parser, start);
}

static json_t *parse(JsonParser *parser, int depth);

static bool parse_member(JsonParser *parser, json_t *object, int depth)
{
    const char *start = parser->at;
    if (start == parser->end || *start != '"' || !pass_string(parser))
        return false;
    size_t length = (size_t)(parser->at - start - 2);
    return take(parser, ':') &&
           json_object_setn_new_nocheck(object, start + 1, length, parse(parser, depth)) == 0;
}

static json_t *parse(JsonParser *parser, int depth)
{
    if (parser->at == parser->end || depth > MOST_DEPTH)
        return NULL;
    bool object = take(parser, '{');
    if (!object && !take(parser, '['))
        return *parser->at == '"' ? parse_string(parser) : parse_bare(parser);

    g_autoptr(json_t) json = object ? json_object() : json_array();
    char closing = object ? '}' : ']';
    if (take(parser, closing))
        return g_steal_pointer(&json);
    do {
        if (object ? !parse_member(parser, json, depth + 1)
                   : json_array_append_new(json, parse(parser, depth + 1)) != 0)
            return NULL;
    } while (take(parser, ','));
    return take(parser, closing) ? g_steal_pointer(&json) : NULL;
}

json_t *json_parse(const char *text, size_t length, JsonNumbers numbers)
{
    JsonParser parser = {text, text + length,
                         JSON_DECODE_ANY | JSON_ALLOW_NUL |
                             (numbers == NUMBERS_AS_REALS ? JSON_DECODE_INT_AS_REAL : 0)};
    g_autoptr(json_t) json = parse(&parser, 0);
    return json && parser.at == parser.end ? g_steal_pointer(&json)
                                           : json_loadb(text, length, parser.flags, NULL);
}
