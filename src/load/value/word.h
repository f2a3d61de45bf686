/* Searching eight bytes at a time. A match sets the top bit of its byte. Bytes after the first match may be
 * marked falsely, so only the first counts. */
#pragma once

#include "base/collections.h"

#define WORD_ONES UINT64_C(0x0101010101010101)
#define WORD_TOPS UINT64_C(0x8080808080808080)

static inline uint64_t word_at(const char *bytes)
{
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return GUINT64_FROM_LE(word);
}

/* `limit` is at most 128. */
static inline uint64_t word_below(uint64_t word, unsigned char limit)
{
    return (word - WORD_ONES * limit) & ~word & WORD_TOPS;
}

static inline uint64_t word_equal(uint64_t word, char byte)
{
    return word_below(word ^ (WORD_ONES * (unsigned char)byte), 1);
}

/* The first byte from `at` on that is `a`, `b` or below `limit`. A NUL with seven more bytes after it must
 * end the text. */
static inline const char *word_find(const char *at, char a, char b, unsigned char limit)
{
    for (;; at += sizeof(uint64_t)) {
        uint64_t word = word_at(at);
        uint64_t matches = word_equal(word, a) | word_equal(word, b) | word_below(word, limit);
        if (matches)
            return at + __builtin_ctzll(matches) / 8;
    }
}

/* What word_find needs after a text. */
enum {
    WORD_PADDING = sizeof(uint64_t)
};
