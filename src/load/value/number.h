/* Numbers, read from text without losing a digit, and converted only where no digit changes. */
#pragma once

#include "load/value/cell.h"

typedef __int128 Int128;
typedef unsigned __int128 Uint128;

enum {
    NUMBER_MOST_DIGITS = 39,    /* of 128 bits */
    NUMBER_DECIMAL_DIGITS = 38, /* of the widest DECIMAL */
    NUMBER_SAFE_DIGITS = 15,    /* survive any double; a DECIMAL with more reaches asset code as text */
};

typedef enum {
    NUMBER_FINITE,
    NUMBER_LONG, /* finite, with more digits than `digits` holds; it has the first ones */
    NUMBER_INFINITE,
    NUMBER_NAN,
} NumberClass;

/* digits × 10^exponent. With a negative exponent, the last digit is not 0. */
typedef struct {
    Uint128 digits;
    int exponent;
    int precision; /* how many digits there are */
    NumberClass class;
    bool negative;
    bool fractional;   /* written with a decimal mark or an exponent, even if it is whole */
    bool marked;       /* written with a point or a comma, so that the decimal mark matters */
    bool code;         /* written as a code is, and a number is not: 02134, +4930123456, 12E3 */
    bool is_double;    /* it was a double before it was text */
    uint32_t currency; /* tells signs apart; 0 for none */
} Number;

/* Reads a JSON number, NaN or an infinity, whatever the cell's kind. A CELL_CSV may also have padding,
 * `decimal` ('.' or ',') as its mark, groups of thousands, a currency, parentheses or a trailing minus. */
bool number_read(const Cell *cell, char decimal, Number *number);

/* Digits before and after the decimal mark. */
static inline int number_whole_digits(const Number *number)
{
    return MAX(number->precision + number->exponent, 0);
}

static inline int number_scale(const Number *number)
{
    return MAX(-number->exponent, 0);
}

/* The number times 10^scale, if that is whole and has 128 bits. */
bool number_to_integer(const Number *number, int scale, Int128 *value);

/* The nearest double. */
double number_to_double(const Number *number);

/* Whether that double is the number: for an integer exactly, for a fraction in the digits that it was written
 * with. */
bool number_fits_double(const Number *number);
bool number_fits_float(const Number *number);
