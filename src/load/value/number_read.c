/* From text to a Number. */
#include "load/value/number.h"

#include <math.h>

enum {
    QUICK_DIGITS = 19, /* fit 64 bits */
    HUGE_EXPONENT = 100000000,
    PHONE_DIGITS = 9,
    PADDED_DIGITS = 6,
};

typedef struct {
    const char *at, *end;
    Number *number;
    int zeros; /* read, and not yet multiplied in */
} Reading;

static inline bool is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

/* Most numbers have nothing but a minus, the decimal mark, and digits that fit 64 bits. */
static inline bool read_quickly(const char *at, const char *end, char decimal, Number *number)
{
    bool negative = *at == '-';
    at += negative;
    const char *first = at;
    uint64_t digits = 0;
    for (; at < end && is_digit(*at); at++)
        digits = digits * 10 + (uint64_t)(*at - '0');
    int precision = (int)(at - first);
    if (precision == 0 || (*first == '0' && precision-- > 1))
        return false;

    int exponent = 0;
    bool marked = at < end && *at == decimal;
    if (marked) {
        for (at++; precision == 0 && at < end && *at == '0'; at++)
            exponent--;
        for (; at < end && is_digit(*at); at++, exponent--, precision++)
            digits = digits * 10 + (uint64_t)(*at - '0');
    }
    if (at < end || precision > QUICK_DIGITS)
        return false;
    for (; exponent < 0 && digits % 10 == 0; exponent++, precision -= digits > 0)
        digits /= 10;
    *number = (Number){.digits = digits,
                       .exponent = exponent,
                       .precision = precision,
                       .negative = negative,
                       .fractional = marked,
                       .marked = marked};
    return true;
}

static inline bool take(Reading *reading, const char *text)
{
    size_t length = strlen(text);
    bool found = (size_t)(reading->end - reading->at) >= length && memcmp(reading->at, text, length) == 0;
    reading->at += found ? length : 0;
    return found;
}

static bool take_minus(Reading *reading)
{
    return take(reading, "-") || take(reading, "\u2212") || take(reading, "\u2013");
}

static bool take_space(Reading *reading)
{
    return take(reading, " ") || take(reading, "\u00a0") || take(reading, "\u202f") ||
           take(reading, "\u2009");
}

/* Zeros wait until another digit follows, so that any number of them may end a number. */
static void add_digit(Reading *reading, int digit)
{
    Number *number = reading->number;
    if (digit == 0 || number->class == NUMBER_LONG) {
        reading->zeros += number->precision > 0;
        return;
    }
    Uint128 digits = number->digits;
    bool overflows = number->precision + reading->zeros >= NUMBER_MOST_DIGITS;
    for (int i = 0; i <= reading->zeros && !overflows; i++)
        overflows = __builtin_mul_overflow(digits, 10, &digits);
    if (overflows || __builtin_add_overflow(digits, digit, &digits)) {
        number->class = NUMBER_LONG;
        reading->zeros++;
        return;
    }
    number->digits = digits;
    number->precision += reading->zeros + 1;
    reading->zeros = 0;
}

static int read_digits(Reading *reading)
{
    const char *first = reading->at;
    for (; reading->at < reading->end && is_digit(*reading->at); reading->at++)
        add_digit(reading, *reading->at - '0');
    return (int)(reading->at - first);
}

/* Takes a separator of thousands if a digit follows it, and returns its last byte. */
static char take_separator(Reading *reading, char decimal)
{
    const char *start = reading->at;
    bool found = take(reading, decimal == '.' ? "," : ".") || take_space(reading) || take(reading, "'") ||
                 take(reading, "\u2019");
    if (found && reading->at < reading->end && is_digit(*reading->at))
        return reading->at[-1];
    reading->at = start;
    return 0;
}

/* The groups after the first: 1,234,567, or 12,34,567 as in India. */
static bool read_groups(Reading *reading, char decimal, int first_length)
{
    char separator = take_separator(reading, decimal);
    if (!separator)
        return true;
    if (first_length == 0 || first_length > 3 || reading->number->precision == 0 || reading->number->code)
        return false;
    reading->number->marked = separator == ',' || separator == '.';

    int inner = 0;
    for (;;) {
        int length = read_digits(reading);
        char next = take_separator(reading, decimal);
        if (!next)
            return length == 3;
        bool indian = length == 2 && separator == ',' && first_length <= 2;
        if (next != separator || (length != 3 && !indian) || (inner && length != inner))
            return false;
        inner = length;
    }
}

static bool read_exponent(Reading *reading)
{
    const char *at = reading->at;
    if (at == reading->end || (*at != 'e' && *at != 'E'))
        return true;
    at++;
    bool negative = at < reading->end && *at == '-';
    at += negative || (at < reading->end && *at == '+');
    if (at == reading->end || !is_digit(*at))
        return false;

    int exponent = 0;
    for (; at < reading->end && is_digit(*at); at++)
        exponent = MIN(exponent * 10 + (*at - '0'), HUGE_EXPONENT);
    reading->at = at;
    reading->number->exponent += negative ? -exponent : exponent;
    reading->number->fractional = true;
    return true;
}

static bool read_word(Reading *reading)
{
    Cell word = {.text = reading->at, .length = (uint32_t)(reading->end - reading->at)};
    bool nan = cell_is(&word, "NaN") || cell_is(&word, "nan");
    if (!nan && !cell_is_any_case(&word, "inf") && !cell_is_any_case(&word, "infinity"))
        return false;
    reading->number->class = nan ? NUMBER_NAN : NUMBER_INFINITE;
    reading->number->fractional = true;
    reading->at = reading->end;
    return true;
}

/* 12,- and 12.– are whole prices: these dashes stand for the cents, and are no minus. */
static void take_no_cents(Reading *reading)
{
    while (take_minus(reading) || take(reading, "\u2014"))
        continue;
}

static bool read_magnitude(Reading *reading, char decimal, bool loose)
{
    Number *number = reading->number;
    const char *first = reading->at;
    int whole = read_digits(reading);
    number->code = whole > 1 && *first == '0';
    if (loose && !read_groups(reading, decimal, whole))
        return false;

    int decimals = 0;
    if (take(reading, decimal == '.' ? "." : ",")) {
        number->fractional = number->marked = true;
        decimals = read_digits(reading);
        if (decimals == 0 && loose)
            take_no_cents(reading);
    }
    if (whole + decimals == 0)
        return reading->at == first && read_word(reading);
    number->exponent = reading->zeros - decimals;
    const char *mantissa_end = reading->at;
    if (!read_exponent(reading))
        return false;

    /* Banks pad amounts, 000012,50; and no program writes a number as 12E3. */
    if (loose && whole >= PADDED_DIGITS && decimals == 2)
        number->code = false;
    if (loose && whole > 1 && !number->marked && reading->at > mantissa_end && is_digit(mantissa_end[1]))
        number->code = true;
    if (number->precision == 0)
        number->exponent = 0;
    return true;
}

/* A sign of any currency, with the capitals that may stand before it (R$, US$). */
static bool take_currency_sign(Reading *reading)
{
    const char *at = reading->at;
    while (at < reading->end && at - reading->at < 3 && *at >= 'A' && *at <= 'Z')
        at++;
    if (at == reading->end || (*at != '$' && (unsigned char)*at < 0x80) ||
        g_unichar_type(g_utf8_get_char(at)) != G_UNICODE_CURRENCY_SYMBOL)
        return false;
    reading->at = g_utf8_next_char(at);
    return true;
}

/* Letters count as a currency only with a space between them and the digits: USD100 may be a product. */
static bool take_currency_word(Reading *reading, bool leads)
{
    static const char *const words[] = {"kr.", "kr", "zł", "Kč", "Ft", "lei", "CHF", "EUR", "GBP", "USD"};
    const char *start = reading->at;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (*start != words[i][0] || !take(reading, words[i]))
            continue;
        Reading ahead = *reading;
        if (!leads || take_space(&ahead))
            return true;
        reading->at = start;
    }
    return false;
}

static void read_currency(Reading *reading, bool leads)
{
    const char *before = reading->at;
    if (before == reading->end || is_digit(*before) || reading->number->currency)
        return;
    bool spaced = !leads && take_space(reading);
    const char *start = reading->at;
    if (start == reading->end ||
        (!take_currency_sign(reading) && !((leads || spaced) && take_currency_word(reading, leads)))) {
        reading->at = before;
        return;
    }
    for (const char *at = start; at < reading->at; at++)
        reading->number->currency = reading->number->currency * 257 + (unsigned char)*at;
    if (leads)
        take_space(reading);
}

static bool read_loosely(Reading *reading, char decimal)
{
    read_currency(reading, true);
    bool bracketed = take(reading, "(");
    int minuses = bracketed + take_minus(reading);
    bool plus = !minuses && take(reading, "+");
    if (minuses || plus)
        take_space(reading);
    read_currency(reading, true);
    minuses += take_minus(reading);
    if (!read_magnitude(reading, decimal, true))
        return false;

    minuses += take_minus(reading);
    read_currency(reading, false);
    if (bracketed && !take(reading, ")"))
        return false;
    read_currency(reading, false);
    minuses += take_minus(reading);

    Number *number = reading->number;
    number->negative = minuses > 0;
    number->code |= plus && !number->fractional && !number->marked && !number->currency &&
                    number_whole_digits(number) >= PHONE_DIGITS;
    return minuses + plus <= 1;
}

static int count_digits(Uint128 digits)
{
    int count = 0;
    for (; digits; digits /= 10)
        count++;
    return count;
}

/* JavaScript prints a large whole double with zeros in place of its last digits. */
static void restore_digits(Number *number)
{
    number->is_double = true;
    if (number->fractional || number_whole_digits(number) <= NUMBER_SAFE_DIGITS ||
        number_whole_digits(number) >= NUMBER_MOST_DIGITS)
        return;
    number->digits = (Uint128)fabs(number_to_double(number));
    number->exponent = 0;
    number->precision = count_digits(number->digits);
}

static bool read_slowly(const Cell *cell, char decimal, Number *number)
{
    *number = (Number){0};
    if (cell->kind == CELL_LOOSE) {
        Cell bare = cell_trimmed(cell);
        Reading reading = {.at = bare.text, .end = bare.text + bare.length, .number = number};
        return read_loosely(&reading, decimal) && reading.at == reading.end;
    }
    Reading reading = {.at = cell->text, .end = cell->text + cell->length, .number = number};
    number->negative = take(&reading, "-");
    return read_magnitude(&reading, '.', false) && reading.at == reading.end;
}

bool number_read(const Cell *cell, char decimal, Number *number)
{
    char mark = cell->kind == CELL_LOOSE ? decimal : '.';
    if (cell->length == 0 || (!read_quickly(cell->text, cell->text + cell->length, mark, number) &&
                              !read_slowly(cell, mark, number)))
        return false;
    if (cell->kind == CELL_JS_NUMBER)
        restore_digits(number);
    return true;
}
