/* From a Number to integers and floats. */
#include "load/value/number.h"

#include <float.h>
#include <math.h>

enum {
    DOUBLE_DIGITS = 17, /* tell all doubles apart */
    MONEY_DECIMALS = 6,
    SAFE_MAGNITUDE = 300,
    EXACT_POWERS = 22,
    SPELLING_BYTES = NUMBER_MOST_DIGITS + sizeof "e-2147483648",
};

bool number_to_integer(const Number *number, int scale, Int128 *value)
{
    int shift = number->exponent + scale;
    if (number->class != NUMBER_FINITE || shift < 0)
        return false;
    Uint128 digits = number->digits;
    for (int i = 0; i < shift; i++)
        if (__builtin_mul_overflow(digits, 10, &digits))
            return false;
    if (digits > ((Uint128)1 << 127) - !number->negative)
        return false;
    *value = (Int128)(number->negative ? -digits : digits);
    return true;
}

/* Writes the number's `precision` digits. */
static void spell_digits(const Number *number, char *text)
{
    Uint128 wide = number->digits;
    int i = number->precision;
    for (; wide > UINT64_MAX; wide /= 10)
        text[--i] = (char)('0' + (int)(wide % 10));
    for (uint64_t narrow = (uint64_t)wide; i > 0; narrow /= 10)
        text[--i] = (char)('0' + (int)(narrow % 10));
}

static double magnitude(const Number *number)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (number->class >= NUMBER_INFINITE)
        return number->class == NUMBER_NAN ? NAN : INFINITY;

    /* One operation on two exact doubles rounds correctly. */
    if (number->digits <= UINT64_C(1) << 53 && ABS(number->exponent) <= EXACT_POWERS) {
        double digits = (double)(int64_t)number->digits;
        return number->exponent < 0 ? digits / powers[-number->exponent] : digits * powers[number->exponent];
    }

    /* So does one with more bits, unless its last bit could tip the result. */
    if (number->digits <= UINT64_MAX && ABS(number->exponent) <= EXACT_POWERS) {
        long double digits = (uint64_t)number->digits;
        long double near =
            number->exponent < 0 ? digits / powers[-number->exponent] : digits * powers[number->exponent];
        if ((double)(near * (1 + LDBL_EPSILON)) == (double)(near * (1 - LDBL_EPSILON)))
            return (double)near;
    }
    char text[SPELLING_BYTES];
    spell_digits(number, text);
    g_snprintf(text + number->precision, sizeof text - (size_t)number->precision, "e%d", number->exponent);
    return g_ascii_strtod(text, NULL);
}

double number_to_double(const Number *number)
{
    return number->negative ? -magnitude(number) : magnitude(number);
}

/* Whether `value`, printed with as many digits as the number has, gives those digits. */
static bool prints_as(double value, const Number *number)
{
    if (!isfinite(value) || value == 0)
        return number->precision == 0;
    char digits[SPELLING_BYTES] = "";
    spell_digits(number, digits);
    g_autofree char *printed = g_strdup_printf("%.*e", number->precision - 1, value);
    const char *decimals = strchr(printed, 'e') - (number->precision - 1);
    return printed[0] == digits[0] && memcmp(decimals, digits + 1, (size_t)number->precision - 1) == 0;
}

static bool equals_integer(double value, const Number *number)
{
    Int128 whole = 0;
    return number_to_integer(number, 0, &whole) &&
           (Uint128)value == (whole < 0 ? -(Uint128)whole : (Uint128)whole);
}

bool number_fits_double(const Number *number)
{
    if (number->class != NUMBER_FINITE || number->is_double)
        return number->class != NUMBER_LONG;
    if (!number->fractional)
        return number_whole_digits(number) <= NUMBER_SAFE_DIGITS || equals_integer(magnitude(number), number);

    /* A program that prints doubles may be off in the last of 17 digits. An amount of money may not. */
    bool like_money = number->exponent <= 0 && number_scale(number) <= MONEY_DECIMALS;
    if (ABS(number->precision + number->exponent) < SAFE_MAGNITUDE &&
        number->precision <= (like_money ? NUMBER_SAFE_DIGITS : DOUBLE_DIGITS))
        return true;
    return prints_as(magnitude(number), number);
}

bool number_fits_float(const Number *number)
{
    if (!number_fits_double(number))
        return false;
    double wide = magnitude(number);
    double narrow = (float)wide;
    return number->class != NUMBER_FINITE || narrow == wide ||
           (number->fractional && prints_as(narrow, number));
}
