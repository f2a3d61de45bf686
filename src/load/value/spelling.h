/* Which pins would convert all of a field's JSON strings, such as "12.50" or "13/03/2026". They load as text,
 * so this only ever leads to a note. */
#pragma once

#include "load/value/cell.h"

/* All zeros before the first string, when anything is still possible. */
typedef struct {
    bool no_numbers, no_dates;
    int whole_digits, decimals;           /* the most, as written */
    uint32_t failed_dates, failed_clocks; /* a bit for each format that some string does not have */
} Spelling;

void spelling_add(Spelling *spelling, const Cell *cell);
void spelling_merge(Spelling *spelling, const Spelling *more);

/* Once this holds, further strings change nothing. */
static inline bool spelling_is_text(const Spelling *spelling)
{
    return spelling->no_numbers && spelling->no_dates;
}

/* The nth pin that converts them all, as it stands in `columns`; NULL when there are no more. A second one
 * means that the dates can be read in two ways. */
char *spelling_pin(const Spelling *spelling, int nth);
