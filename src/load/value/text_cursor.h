/* For the parsers of values: a test for digits, and a cursor over a short text. */
#pragma once

#include "base/collections.h"

/* Without the table that g_ascii_isdigit looks into. */
static inline bool is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

typedef struct {
    const char *at, *end;
} TextCursor;

static inline bool text_at_digit(const TextCursor *text)
{
    return text->at < text->end && is_digit(*text->at);
}

static inline bool text_take(TextCursor *text, char wanted)
{
    bool found = text->at < text->end && *text->at == wanted;
    text->at += found;
    return found;
}

/* Returns how many digits it read. */
static inline int text_read_digits(TextCursor *text, int most_digits, int *value)
{
    int digits = 0;
    for (*value = 0; digits < most_digits && text_at_digit(text); digits++)
        *value = *value * 10 + (*text->at++ - '0');
    return digits;
}
