#include "load/value/json_cursor.h"

#include "base/limits.h"
#include "load/value/text_cursor.h"
#include "load/value/word.h"

enum {
    HIGH_SURROGATE = 0xD800,
    LOW_SURROGATE = 0xDC00,
    SURROGATE_MASK = 0xFC00,
    ESCAPE_BYTES = sizeof "\\u0000" - 1,
};

static const char ESCAPES[] = "\"\\/bfnrt";
static const char ESCAPED[] = "\"\\/\b\f\n\r\t";

static inline bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static bool stop(JsonCursor *cursor, const char *at, const char *expected)
{
    cursor->at = at;
    cursor->expected = expected;
    return false;
}

void json_cursor_skip_space(JsonCursor *cursor)
{
    const char *at = cursor->at;
    if ((unsigned char)*at > ' ')
        return;
    for (; is_space(*at); at++)
        cursor->line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    cursor->has_escapes = true;
    cursor->at = at;
}

/* The unit of the \uXXXX at `at`, or -1. */
static int unit_at(const char *at)
{
    if (at[0] != '\\' || at[1] != 'u')
        return -1;
    int unit = 0;
    for (int i = 2; i < ESCAPE_BYTES; i++) {
        if (!g_ascii_isxdigit(at[i]))
            return -1;
        unit = unit * 16 + g_ascii_xdigit_value(at[i]);
    }
    return unit;
}

/* Returns the length of the escape at `at`, or 0 if it stands for no character. */
static int read_escape(const char *at, gunichar *character)
{
    const char *known = at[1] ? strchr(ESCAPES, at[1]) : NULL;
    if (known) {
        *character = (gunichar)ESCAPED[known - ESCAPES];
        return 2;
    }
    int unit = unit_at(at);
    *character = (gunichar)unit;
    if (unit < 0 || (unit & SURROGATE_MASK) == LOW_SURROGATE)
        return 0;
    if ((unit & SURROGATE_MASK) != HIGH_SURROGATE)
        return ESCAPE_BYTES;
    int low = unit_at(at + ESCAPE_BYTES);
    if (low < 0 || (low & SURROGATE_MASK) != LOW_SURROGATE)
        return 0;
    *character = 0x10000 + ((gunichar)(unit - HIGH_SURROGATE) << 10) + (gunichar)(low - LOW_SURROGATE);
    return 2 * ESCAPE_BYTES;
}

/* The cursor stands on the opening quote. */
static inline bool read_string(JsonCursor *cursor, Cell *cell)
{
    const char *start = cursor->at + 1;
    const char *at = word_find(start, '"', '\\', ' ');
    cell->has_escapes = *at == '\\';
    while (*at == '\\') {
        gunichar character = 0;
        int length = read_escape(at, &character);
        if (length == 0) {
            cursor->lone_surrogate = unit_at(at) >= 0;
            return stop(cursor, at, "a valid escape");
        }
        at = word_find(at + length, '"', '\\', ' ');
    }
    if (*at != '"')
        return stop(cursor, at, "the string's closing quote");
    cell->text = start;
    cell->length = (uint32_t)(at - start);
    cell->kind = CELL_STRING;
    cursor->at = at + 1;
    return true;
}

static inline const char *skip_digits(const char *at)
{
    while (is_digit(*at))
        at++;
    return at;
}

static inline bool read_word(JsonCursor *cursor, const char *word, CellKind kind, Cell *cell)
{
    size_t length = strlen(word);
    if (strncmp(cursor->at, word, length) != 0)
        return stop(cursor, cursor->at, "a value");
    *cell = (Cell){.text = cursor->at, .length = (uint32_t)length, .kind = kind};
    cursor->at += length;
    return true;
}

static inline bool read_number(JsonCursor *cursor, Cell *cell)
{
    const char *at = cursor->at + (*cursor->at == '-');
    if (!is_digit(*at))
        return read_word(cursor, "-Infinity", CELL_NUMBER, cell);
    at = *at == '0' ? at + 1 : skip_digits(at);
    if (*at == '.') {
        if (!is_digit(*++at))
            return stop(cursor, at, "a digit");
        at = skip_digits(at);
    }
    if (*at == 'e' || *at == 'E') {
        at += at[1] == '+' || at[1] == '-' ? 2 : 1;
        if (!is_digit(*at))
            return stop(cursor, at, "a digit");
        at = skip_digits(at);
    }
    bool exact = *at == 'n' && cursor->spool;
    *cell = (Cell){.text = cursor->at,
                   .length = (uint32_t)(at - cursor->at),
                   .kind = cursor->spool && !exact ? CELL_JS_NUMBER : CELL_NUMBER};
    cursor->at = at + exact;
    cursor->has_escapes |= exact;
    return true;
}

static bool read_bytes(JsonCursor *cursor, Cell *cell)
{
    if (!cursor->spool || cursor->at[1] != '"')
        return stop(cursor, cursor->at, "a value");
    cursor->at++;
    cursor->has_escapes = true;
    bool read = read_string(cursor, cell);
    cell->kind = CELL_BYTES;
    cell->has_escapes = false;
    return read;
}

bool json_cursor_name(JsonCursor *cursor, Cell *name)
{
    json_cursor_skip_space(cursor);
    if (*cursor->at != '"')
        return stop(cursor, cursor->at, "a field's name in double quotes");
    return read_string(cursor, name) && json_cursor_expect(cursor, ':', "`:`");
}

static bool read_members(JsonCursor *cursor, int depth)
{
    bool object = *cursor->at++ == '{';
    char closing = object ? '}' : ']';
    if (json_cursor_take(cursor, closing))
        return true;
    do {
        Cell member;
        if ((object && !json_cursor_name(cursor, &member)) || !json_cursor_value(cursor, depth, &member))
            return false;
    } while (json_cursor_take(cursor, ','));
    return json_cursor_expect(cursor, closing, object ? "`,` or `}`" : "`,` or `]`");
}

static bool read_nested(JsonCursor *cursor, int depth, Cell *cell)
{
    if (depth >= LIMIT_NESTING) {
        cursor->too_deep = true;
        return false;
    }
    const char *start = cursor->at;
    bool had_escapes = cursor->has_escapes;
    cursor->has_escapes = false;
    if (!read_members(cursor, depth + 1))
        return false;
    *cell = (Cell){.text = start,
                   .length = (uint32_t)(cursor->at - start),
                   .kind = CELL_NESTED,
                   .has_escapes = cursor->has_escapes};
    cursor->has_escapes |= had_escapes;
    return true;
}

bool json_cursor_value(JsonCursor *cursor, int depth, Cell *cell)
{
    json_cursor_skip_space(cursor);
    switch (*cursor->at) {
    case '"':
        return read_string(cursor, cell);
    case '{':
    case '[':
        return read_nested(cursor, depth, cell);
    case 't':
        return read_word(cursor, "true", CELL_BOOLEAN, cell);
    case 'f':
        return read_word(cursor, "false", CELL_BOOLEAN, cell);
    case 'n':
        return read_word(cursor, "null", CELL_NULL, cell);
    case 'N':
        return read_word(cursor, "NaN", CELL_NUMBER, cell);
    case 'I':
        return read_word(cursor, "Infinity", CELL_NUMBER, cell);
    case 'b':
        return read_bytes(cursor, cell);
    default:
        return read_number(cursor, cell);
    }
}

static char *unescape(const char *at, const char *end, char *to)
{
    for (const char *escape; (escape = memchr(at, '\\', (size_t)(end - at)));) {
        to = mempcpy(to, at, (size_t)(escape - at));
        gunichar character = 0;
        at = escape + read_escape(escape, &character);
        to += g_unichar_to_utf8(character, to);
    }
    return mempcpy(to, at, (size_t)(end - at));
}

static char *compact(const char *at, const char *end, char *to)
{
    while (at < end) {
        if (*at == '"') {
            const char *start = at;
            for (at++; *at != '"'; at++)
                at += *at == '\\';
            to = mempcpy(to, start, (size_t)(++at - start));
        } else if (is_space(*at) || *at == 'b' || (*at == 'n' && is_digit(at[-1]))) {
            at++;
        } else {
            *to++ = *at++;
        }
    }
    return to;
}

void json_cell_unescape(Cell *cell, char *room)
{
    const char *end = cell->text + cell->length;
    const char *written =
        cell->kind == CELL_STRING ? unescape(cell->text, end, room) : compact(cell->text, end, room);
    cell->text = room;
    cell->length = (uint32_t)(written - room);
    cell->has_escapes = false;
}
