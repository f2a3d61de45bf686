/* Finds the pins that would convert all of a field's JSON strings, such as "12.50" or "13/03/2026". They load
 * as text, so this only ever leads to a note. */
#pragma once

#include "load/value/cell.h"

/* All zeros before the first string, when anything is still possible. */
typedef struct {
    bool no_numbers, no_dates;
    int whole_digits, decimals;           /* the most, as written */
    uint32_t failed_dates, failed_clocks; /* a bit for each format that some string does not have */
} TextFormats;

void text_formats_add(TextFormats *text_formats, const Cell *cell);
void text_formats_merge(TextFormats *text_formats, const TextFormats *more);

/* Once this holds, further strings change nothing. */
static inline bool text_formats_exhausted(const TextFormats *text_formats)
{
    return text_formats->no_numbers && text_formats->no_dates;
}

/* The nth pin that converts them all, as it stands in `columns`; NULL when there are no more. A second one
 * means that the dates can be read in two ways. */
char *text_formats_pin(const TextFormats *text_formats, int nth);
