/* Dates and times, read from text. */
#pragma once

#include "load/value/cell.h"

typedef struct {
    int32_t days;     /* since 1970-01-01 */
    int32_t seconds;  /* of that day, on the clock as written */
    int32_t nanos;    /* of that second */
    int32_t offset_s; /* east of UTC */
    bool has_time, has_offset;
    bool beyond_nanos; /* it has more digits than `nanos` holds */

    /* How a date that is not ISO 8601 was written. */
    bool by_order;    /* day and month are both numbers, before the year. Set even if no such day exists. */
    bool slashed;     /* with slashes between them */
    bool year_first;  /* it would be a date with its first number as the year, too */
    bool far_century; /* a year of two digits that lies decades ahead */
} DateTime;

/* Reads ISO 8601: a date, with or without a time, with or without an offset. A CELL_CSV may also be a date
 * as people write them: 31.01.2024, 1/31/24 3:05 PM, 2024/01/31, 31 Jan 2024, Wednesday, January 31st 2024. A
 * year of two digits lies between 1969 and 2068. */
bool datetime_read(const Cell *cell, bool day_first, DateTime *datetime);

/* Reads "0044-03-15 BC" and "12345-01-01", with or without a time. */
bool datetime_read_any_year(const Cell *cell, DateTime *datetime);

/* Whether it has no digits past so many decimals of a second. */
bool datetime_fits_decimals(const DateTime *datetime, int decimals);
