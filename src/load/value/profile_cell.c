/* The traits of one value. */
#include "load/value/profile.h"

#include "load/value/datetime.h"
#include "load/value/number.h"

#include <math.h>

enum {
    LONGEST_SPELLING = 400, /* of a number in a CSV cell; the largest double has 309 digits */
    LONGEST_UNIT = 6,
    MICRO_DIGITS = 6,
    FIRST_DAY_NUMBER = 20000,
    LAST_DAY_NUMBER = 60000,
    FIRST_YEAR = 1700,
    LAST_YEAR = 2200,
};

static inline Traits traits_of_number(const Number *number)
{
    if (number->code)
        return 0;
    if (!number->fractional && number_whole_digits(number) <= NUMBER_SAFE_DIGITS)
        return IS_NUMBER | FITS_BIGINT | FITS_HUGEINT | FITS_DOUBLE;

    Traits traits = IS_NUMBER | (number->fractional ? IS_FRACTIONAL : 0);
    Int128 whole = 0;
    if (number->exponent >= 0 && number_to_integer(number, 0, &whole))
        traits |= FITS_HUGEINT | (whole == (int64_t)whole ? FITS_BIGINT : 0);
    if (number->class >= NUMBER_INFINITE)
        traits |= IS_NOT_FINITE;
    return traits | (number_fits_double(number) ? FITS_DOUBLE : 0);
}

static inline Traits note_number(Profile *profile, const Number *number, bool comma)
{
    profile->whole_digits[comma] = MAX(profile->whole_digits[comma], number_whole_digits(number));
    profile->scale[comma] = MAX(profile->scale[comma], number_scale(number));
    Traits traits = traits_of_number(number) << (comma ? OTHER_LOCALE : 0);
    if (!number->currency)
        return traits;
    if (!profile->currency)
        profile->currency = number->currency;
    return traits | (number->currency != profile->currency ? HAS_OTHER_CURRENCY : 0);
}

/* A product is cheaper than number_to_double, which rounds correctly. */
static inline void add_to_sum(Sum *sum, const Number *number)
{
    static const double units[] = {1,     1e-1,  1e-2,  1e-3,  1e-4,  1e-5,  1e-6,  1e-7,  1e-8,  1e-9,
                                   1e-10, 1e-11, 1e-12, 1e-13, 1e-14, 1e-15, 1e-16, 1e-17, 1e-18, 1e-19};
    unsigned scale = -(unsigned)number->exponent;
    double value = G_LIKELY(scale < G_N_ELEMENTS(units) && number->digits <= INT64_MAX)
                       ? (double)(int64_t)number->digits * units[scale]
                       : fabs(number_to_double(number));
    sum->value += number->negative ? -value : value;
    sum->terms[number->negative] += number->precision > 0;
}

static inline bool is_packed_date(uint32_t digits)
{
    uint32_t year = digits / 10000, month = digits / 100 % 100, day = digits % 100;
    return year >= FIRST_YEAR && year <= LAST_YEAR && month >= 1 && month <= 12 && day >= 1 && day <= 31;
}

/* Of a number that has points between its thousands. */
static bool is_ip_address(const Cell *cell, const Number *number)
{
    int digits = number_whole_digits(number);
    Int128 value = 0;
    if (digits < 10 || digits > 12 || cell->length != (uint32_t)digits + 3 ||
        !number_to_integer(number, 0, &value))
        return false;
    for (int group = 0; group < 3; group++, value /= 1000)
        if (value % 1000 < 100 || value % 1000 > UINT8_MAX)
            return false;
    return value <= UINT8_MAX;
}

static inline Traits lookalike_traits(const Profile *profile, const Cell *cell, const Number *number)
{
    if (number->code)
        return LIKE_CODE;
    if (cell->kind != CELL_CSV || number->negative || number->exponent > 0)
        return 0;
    if (cell->length == 4 && number->exponent == 0 && number->digits >= FIRST_YEAR &&
        number->digits <= LAST_YEAR)
        return LIKE_YEAR;
    if (cell->length == 8 && number->precision == 8 &&
        (profile->count == 0 || profile->all & LIKE_PACKED_DATE))
        return is_packed_date((uint32_t)number->digits) ? LIKE_PACKED_DATE : 0;
    if (number_whole_digits(number) != 5)
        return 0;
    double value = number_to_double(number);
    return value >= FIRST_DAY_NUMBER && value <= LAST_DAY_NUMBER ? LIKE_DAY_NUMBER : 0;
}

/* A point that lacks three digits after it separates no thousands. */
static inline bool ends_in_decimals(const Cell *cell)
{
    const char *end = cell->text + cell->length;
    return cell->length >= 3 && (end[-2] == '.' || end[-3] == '.') && g_ascii_isdigit(end[-1]);
}

static inline Traits read_as_number(Profile *profile, const Cell *cell)
{
    Number number;
    bool with_point = number_read(cell, '.', &number);
    Traits traits =
        with_point ? note_number(profile, &number, false) | lookalike_traits(profile, cell, &number) : 0;
    if (with_point && (cell->kind == CELL_CSV || profile->sums_numbers))
        add_to_sum(&profile->sums[number.marked ? SUM_WITH_POINT : SUM_UNMARKED], &number);
    if (with_point && (!number.marked || cell->kind != CELL_CSV))
        return traits | note_number(profile, &number, true);

    bool may_differ = with_point
                          ? !ends_in_decimals(cell)
                          : memchr(cell->text, ',', cell->length) || memchr(cell->text, '.', cell->length);
    if (may_differ && number_read(cell, ',', &number)) {
        traits |= note_number(profile, &number, true) | (is_ip_address(cell, &number) ? LIKE_IP_ADDRESS : 0);
        add_to_sum(&profile->sums[SUM_WITH_COMMA], &number);
    }

    bool with_comma = traits & IS_NUMBER << OTHER_LOCALE;
    if (traits & IS_NUMBER)
        return traits | (with_comma ? IS_TWO_NUMBERS : NEEDS_POINT);
    return traits | (with_comma ? NEEDS_COMMA : 0);
}

static inline Traits traits_of_datetime(const DateTime *datetime)
{
    Traits traits = datetime->far_century ? HAS_FAR_CENTURY : 0;
    if (!datetime->has_time)
        return traits;
    return traits | HAS_TIME | (datetime->has_offset ? HAS_OFFSET : HAS_LOCAL_TIME) |
           (datetime_fits_decimals(datetime, MICRO_DIGITS) ? 0 : HAS_NANOS);
}

static inline Traits read_as_datetime(const Cell *cell)
{
    DateTime month_first;
    bool as_month_first = datetime_read(cell, false, &month_first);
    if (!month_first.by_order)
        return as_month_first ? IN_BOTH_LOCALES(IS_DATETIME) | traits_of_datetime(&month_first) : 0;

    DateTime day_first;
    bool as_day_first = datetime_read(cell, true, &day_first);
    Traits written = (day_first.slashed ? IS_SLASHED : 0) | (day_first.year_first ? MAY_BE_YEAR_FIRST : 0);
    if (as_month_first && as_day_first)
        return IN_BOTH_LOCALES(IS_DATETIME) | traits_of_datetime(&day_first) | written |
               (day_first.days != month_first.days ? IS_TWO_DATES : 0);
    if (as_day_first)
        return IS_DATETIME << OTHER_LOCALE | NEEDS_DAY_FIRST | traits_of_datetime(&day_first) | written;
    return as_month_first ? IS_DATETIME | NEEDS_MONTH_FIRST | traits_of_datetime(&month_first) | written : 0;
}

/* A number, and then a per cent sign, or a space and a short word. */
static bool is_quantity(const Cell *cell)
{
    const char *end = cell->text + cell->length;
    const char *unit = end[-1] == '%' ? end - 1 : memrchr(cell->text, ' ', cell->length);
    if (!unit || unit == cell->text || end - unit > LONGEST_UNIT || g_ascii_isdigit(end[-1]))
        return false;
    Cell amount = {.text = cell->text, .length = (uint32_t)(unit - cell->text), .kind = CELL_CSV};
    Number number;
    return number_read(&amount, '.', &number) || number_read(&amount, ',', &number);
}

/* Whether it starts with a long run of letters and digits, as hashes and ids do, and no number or date. That
 * spares such text all the attempts to read it. */
static inline bool is_alphanumeric_id(const Cell *cell)
{
    enum {
        LOOK_BYTES = 16
    };
    if (cell->length < LOOK_BYTES)
        return false;
    unsigned letters = 0, others = 0;
    for (int i = 0; i < LOOK_BYTES; i++) {
        unsigned char byte = (unsigned char)cell->text[i];
        unsigned letter = (unsigned char)((byte | 0x20) - 'a') < 26;
        letters += letter & ((byte | 0x20) != 'e');
        others += !letter & ((unsigned char)(byte - '0') >= 10);
    }
    return letters > 0 && others == 0;
}

/* The same for words. Without a digit, only true, false, NaN, inf and infinity are more than text. */
static inline bool is_plain_words(const Cell *cell)
{
    char last = g_ascii_tolower(cell->text[cell->length - 1]);
    if (!g_ascii_isalpha(last) || last == 'e' || last == 'n' || last == 'f' || last == 'y')
        return false;
    for (uint32_t i = 0; i < cell->length; i++)
        if (g_ascii_isdigit(cell->text[i]))
            return false;
    return true;
}

static inline Traits read_csv_cell(Profile *profile, const Cell *cell)
{
    if (cell->length > LONGEST_SPELLING || is_alphanumeric_id(cell) || is_plain_words(cell))
        return IS_TEXT;
    bool like_iso_date = cell->length >= 10 && cell->text[4] == '-' && cell->text[7] == '-';
    Traits traits = like_iso_date ? 0 : read_as_number(profile, cell);
    if (traits & IN_BOTH_LOCALES(IS_NUMBER))
        return traits;
    if (traits & LIKE_CODE)
        return IS_TEXT | LIKE_CODE;
    traits = read_as_datetime(cell);
    if (traits)
        return traits;

    Cell bare = cell_trimmed(cell);
    if (cell_is_any_case(&bare, "true") || cell_is_any_case(&bare, "false"))
        return IS_BOOLEAN;
    bool may_matter = profile->count == 0 || profile->all & LIKE_QUANTITY;
    return IS_TEXT | (may_matter && is_quantity(cell) ? LIKE_QUANTITY : 0);
}

Traits profile_read_cell(Profile *profile, const Cell *cell)
{
    switch ((CellKind)cell->kind) {
    case CELL_CSV:
        return IS_STRING | IS_CSV | read_csv_cell(profile, cell);
    case CELL_STRING: {
        Traits traits = cell->length >= 10 && cell->text[4] == '-' ? read_as_datetime(cell) : 0;
        if (!traits && G_UNLIKELY(!text_formats_exhausted(&profile->text_formats)))
            text_formats_add(&profile->text_formats, cell);
        return IS_STRING | (traits ? traits : IS_TEXT);
    }
    case CELL_NUMBER:
    case CELL_JS_NUMBER:
        return read_as_number(profile, cell);
    case CELL_BOOLEAN:
        return IS_BOOLEAN;
    case CELL_NESTED:
        return IS_NESTED;
    case CELL_BYTES:
        return IS_BYTES;
    case CELL_NULL:
        break;
    }
    g_assert_not_reached();
}

Traits cell_traits(const Cell *cell)
{
    Profile unused = {0};
    return profile_read_cell(&unused, cell);
}
