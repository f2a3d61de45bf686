/* Scanning JSON text in place, without a tree. NaN and the infinities count as numbers. */
#pragma once

#include "load/value/cell.h"

typedef struct {
    /* The text is UTF-8, and is followed by the padding that load/value/word.h asks for. */
    const char *at;
    int64_t line;
    bool spool; /* it may have a spool's bare words, and its numbers are JavaScript's */

    /* After a failure, with `at` on the spot. */
    const char *expected;
    bool too_deep, lone_surrogate;

    bool has_escapes;
} JsonCursor;

void json_cursor_skip_space(JsonCursor *cursor);

/* Takes one character, if it comes next after any white space. */
static inline bool json_cursor_take(JsonCursor *cursor, char wanted)
{
    if (*cursor->at != wanted) {
        json_cursor_skip_space(cursor);
        if (*cursor->at != wanted)
            return false;
    }
    cursor->at++;
    return true;
}

/* The same, as a failure if it does not. */
static inline bool json_cursor_expect(JsonCursor *cursor, char wanted, const char *expected)
{
    cursor->expected = expected;
    return json_cursor_take(cursor, wanted);
}

/* Reads a member's name and the colon after it. */
bool json_cursor_name(JsonCursor *cursor, Cell *name);

/* Reads and checks a whole value, inside `depth` objects and arrays. The cell points into the text. */
bool json_cursor_value(JsonCursor *cursor, int depth, Cell *cell);

/* Rewrites a cell that has_escapes into `room`, which has space for its text: a string without its escapes,
 * or an object or array as compact, plain JSON. */
void json_cell_unescape(Cell *cell, char *room);
