/* From text to a Number. */
#include "load/value/number.h"

#include "load/value/text_cursor.h"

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
} NumberParser;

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

static inline bool take(NumberParser *parser, const char *text)
{
    size_t length = strlen(text);
    bool found = (size_t)(parser->end - parser->at) >= length && memcmp(parser->at, text, length) == 0;
    parser->at += found ? length : 0;
    return found;
}

static bool take_minus(NumberParser *parser)
{
    return take(parser, "-") || take(parser, "\u2212") || take(parser, "\u2013");
}

static bool take_space(NumberParser *parser)
{
    return take(parser, " ") || take(parser, "\u00a0") || take(parser, "\u202f") || take(parser, "\u2009");
}

/* Zeros wait until another digit follows, so that any number of them may end a number. */
static void add_digit(NumberParser *parser, int digit)
{
    Number *number = parser->number;
    if (digit == 0 || number->class == NUMBER_LONG) {
        parser->zeros += number->precision > 0;
        return;
    }
    Uint128 digits = number->digits;
    bool overflows = number->precision + parser->zeros >= NUMBER_MOST_DIGITS;
    for (int i = 0; i <= parser->zeros && !overflows; i++)
        overflows = __builtin_mul_overflow(digits, 10, &digits);
    if (overflows || __builtin_add_overflow(digits, digit, &digits)) {
        number->class = NUMBER_LONG;
        parser->zeros++;
        return;
    }
    number->digits = digits;
    number->precision += parser->zeros + 1;
    parser->zeros = 0;
}

static int read_digits(NumberParser *parser)
{
    const char *first = parser->at;
    for (; parser->at < parser->end && is_digit(*parser->at); parser->at++)
        add_digit(parser, *parser->at - '0');
    return (int)(parser->at - first);
}

/* Takes a separator of thousands if a digit follows it, and returns its last byte. */
static char take_separator(NumberParser *parser, char decimal)
{
    const char *start = parser->at;
    bool found = take(parser, decimal == '.' ? "," : ".") || take_space(parser) || take(parser, "'") ||
                 take(parser, "\u2019");
    if (found && parser->at < parser->end && is_digit(*parser->at))
        return parser->at[-1];
    parser->at = start;
    return 0;
}

/* The groups after the first: 1,234,567, or 12,34,567 as in India. */
static bool read_groups(NumberParser *parser, char decimal, int first_length)
{
    char separator = take_separator(parser, decimal);
    if (!separator)
        return true;
    if (first_length == 0 || first_length > 3 || parser->number->precision == 0 || parser->number->code)
        return false;
    parser->number->marked = separator == ',' || separator == '.';

    int inner = 0;
    for (;;) {
        int length = read_digits(parser);
        char next = take_separator(parser, decimal);
        if (!next)
            return length == 3;
        bool indian = length == 2 && separator == ',' && first_length <= 2;
        if (next != separator || (length != 3 && !indian) || (inner && length != inner))
            return false;
        inner = length;
    }
}

static bool read_exponent(NumberParser *parser)
{
    const char *at = parser->at;
    if (at == parser->end || (*at != 'e' && *at != 'E'))
        return true;
    at++;
    bool negative = at < parser->end && *at == '-';
    at += negative || (at < parser->end && *at == '+');
    if (at == parser->end || !is_digit(*at))
        return false;

    int exponent = 0;
    for (; at < parser->end && is_digit(*at); at++)
        exponent = MIN(exponent * 10 + (*at - '0'), HUGE_EXPONENT);
    parser->at = at;
    parser->number->exponent += negative ? -exponent : exponent;
    parser->number->fractional = true;
    return true;
}

static bool read_word(NumberParser *parser)
{
    Cell word = {.text = parser->at, .length = (uint32_t)(parser->end - parser->at)};
    bool nan = cell_is(&word, "NaN") || cell_is(&word, "nan");
    if (!nan && !cell_is_any_case(&word, "inf") && !cell_is_any_case(&word, "infinity"))
        return false;
    parser->number->class = nan ? NUMBER_NAN : NUMBER_INFINITE;
    parser->number->fractional = true;
    parser->at = parser->end;
    return true;
}

/* 12,- and 12.– are whole prices: these dashes stand for the cents, and are no minus. */
static void take_no_cents(NumberParser *parser)
{
    while (take_minus(parser) || take(parser, "\u2014"))
        continue;
}

static bool read_magnitude(NumberParser *parser, char decimal, bool from_csv)
{
    Number *number = parser->number;
    const char *first = parser->at;
    int whole = read_digits(parser);
    number->code = whole > 1 && *first == '0';
    if (from_csv && !read_groups(parser, decimal, whole))
        return false;

    int decimals = 0;
    if (take(parser, decimal == '.' ? "." : ",")) {
        number->fractional = number->marked = true;
        decimals = read_digits(parser);
        if (decimals == 0 && from_csv)
            take_no_cents(parser);
    }
    if (whole + decimals == 0)
        return parser->at == first && read_word(parser);
    number->exponent = parser->zeros - decimals;
    const char *mantissa_end = parser->at;
    if (!read_exponent(parser))
        return false;

    /* Banks pad amounts, 000012,50; and no program writes a number as 12E3. */
    if (from_csv && whole >= PADDED_DIGITS && decimals == 2)
        number->code = false;
    if (from_csv && whole > 1 && !number->marked && parser->at > mantissa_end && is_digit(mantissa_end[1]))
        number->code = true;
    if (number->precision == 0)
        number->exponent = 0;
    return true;
}

/* A sign of any currency, with the capitals that may stand before it (R$, US$). */
static bool take_currency_sign(NumberParser *parser)
{
    const char *at = parser->at;
    while (at < parser->end && at - parser->at < 3 && *at >= 'A' && *at <= 'Z')
        at++;
    if (at == parser->end || (*at != '$' && (unsigned char)*at < 0x80) ||
        g_unichar_type(g_utf8_get_char(at)) != G_UNICODE_CURRENCY_SYMBOL)
        return false;
    parser->at = g_utf8_next_char(at);
    return true;
}

/* Letters count as a currency only with a space between them and the digits: USD100 may be a product. */
static bool take_currency_word(NumberParser *parser, bool leads)
{
    static const char *const words[] = {"kr.", "kr", "zł", "Kč", "Ft", "lei", "CHF", "EUR", "GBP", "USD"};
    const char *start = parser->at;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (*start != words[i][0] || !take(parser, words[i]))
            continue;
        NumberParser ahead = *parser;
        if (!leads || take_space(&ahead))
            return true;
        parser->at = start;
    }
    return false;
}

static void read_currency(NumberParser *parser, bool leads)
{
    const char *before = parser->at;
    if (before == parser->end || is_digit(*before) || parser->number->currency)
        return;
    bool spaced = !leads && take_space(parser);
    const char *start = parser->at;
    if (start == parser->end ||
        (!take_currency_sign(parser) && !((leads || spaced) && take_currency_word(parser, leads)))) {
        parser->at = before;
        return;
    }
    for (const char *at = start; at < parser->at; at++)
        parser->number->currency = parser->number->currency * 257 + (unsigned char)*at;
    if (leads)
        take_space(parser);
}

static bool read_csv_cell(NumberParser *parser, char decimal)
{
    read_currency(parser, true);
    bool bracketed = take(parser, "(");
    int minuses = bracketed + take_minus(parser);
    bool plus = !minuses && take(parser, "+");
    if (minuses || plus)
        take_space(parser);
    read_currency(parser, true);
    minuses += take_minus(parser);
    if (!read_magnitude(parser, decimal, true))
        return false;

    minuses += take_minus(parser);
    read_currency(parser, false);
    if (bracketed && !take(parser, ")"))
        return false;
    read_currency(parser, false);
    minuses += take_minus(parser);

    Number *number = parser->number;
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
    if (cell->kind == CELL_CSV) {
        Cell bare = cell_trimmed(cell);
        NumberParser parser = {.at = bare.text, .end = bare.text + bare.length, .number = number};
        return read_csv_cell(&parser, decimal) && parser.at == parser.end;
    }
    NumberParser parser = {.at = cell->text, .end = cell->text + cell->length, .number = number};
    number->negative = take(&parser, "-");
    return read_magnitude(&parser, '.', false) && parser.at == parser.end;
}

bool number_read(const Cell *cell, char decimal, Number *number)
{
    char mark = cell->kind == CELL_CSV ? decimal : '.';
    if (cell->length == 0 || (!read_quickly(cell->text, cell->text + cell->length, mark, number) &&
                              !read_slowly(cell, mark, number)))
        return false;
    if (cell->kind == CELL_JS_NUMBER)
        restore_digits(number);
    return true;
}
