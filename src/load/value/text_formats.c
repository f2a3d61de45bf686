#include "load/value/text_formats.h"

#include "load/value/number.h"
#include "load/value/text_cursor.h"

enum {
    BIGINT_DIGITS = 18,
    SHORT_NAME_LETTERS = 3,
};

/* A format for DuckDB's strptime is one of each. */
static const char *const DATES[] = {
    "%d/%m/%Y",    "%m/%d/%Y",      "%d.%m.%Y",      "%d-%m-%Y",     "%m-%d-%Y",  "%Y/%m/%d", "%Y.%m.%d",
    "%d/%m/%y",    "%m/%d/%y",      "%d %b %Y",      "%b %d, %Y",    "%B %d, %Y", "%d %B %Y", "%a, %d %b %Y",
    "%d-%b-%Y",    "%Y-%m-%d",      "%m.%d.%Y",      "%d-%b-%y",     "%d %b %y",  "%b %d %Y", "%B %d %Y",
    "%a %b %d %Y", "%a, %b %d, %Y", "%A, %B %d, %Y", "%A, %d %B %Y", "%d/%b/%Y",  "%d-%m-%y", "%m-%d-%y",
};
static const char *const CLOCKS[] = {
    "",           " %H:%M",        " %H:%M:%S",    " %I:%M %p",    " %I:%M:%S %p",
    ", %H:%M:%S", ", %I:%M:%S %p", " %H:%M:%S %z", " %H:%M:%S %Z", ", %H:%M",
    ", %I:%M %p", " %I:%M%p",      " %H:%M:%S.%f", " %H:%M:%S%z",  " %H:%M %Z",
};

static const char *const MONTHS[] = {"January",  "February", "March",  "April",     "May",
                                     "June",     "July",     "August", "September", "October",
                                     "November", "December", NULL};
static const char *const WEEKDAYS[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday",    NULL};

typedef struct {
    int year, month, day;
} CalendarDate;

/* Negative when there are too few. */
static int take_digits(TextCursor *text, int fewest, int most)
{
    int value = 0;
    return text_read_digits(text, most, &value) >= fewest ? value : -1;
}

static bool take_between(TextCursor *text, int lowest, int highest)
{
    int value = take_digits(text, 1, 2);
    return value >= lowest && value <= highest;
}

/* Which of the names it was, from 1; 0 for none. Only so many letters of each are written. */
static int take_name(TextCursor *text, Strings names, size_t letters)
{
    for (int i = 0; names[i]; i++) {
        size_t length = MIN(strlen(names[i]), letters);
        if ((size_t)(text->end - text->at) >= length &&
            g_ascii_strncasecmp(text->at, names[i], length) == 0) {
            text->at += length;
            return i + 1;
        }
    }
    return 0;
}

static bool take_specifier(TextCursor *text, char specifier, CalendarDate *date)
{
    switch (specifier) {
    case 'Y':
        return (date->year = take_digits(text, 4, 4)) > 0;
    case 'y':
        return (date->year = 2000 + take_digits(text, 2, 2)) >= 2000;
    case 'm':
        return (date->month = take_digits(text, 1, 2)) > 0;
    case 'b':
        return (date->month = take_name(text, MONTHS, SHORT_NAME_LETTERS)) > 0;
    case 'B':
        return (date->month = take_name(text, MONTHS, SIZE_MAX)) > 0;
    case 'd':
        return (date->day = take_digits(text, 1, 2)) > 0;
    case 'a':
        return take_name(text, WEEKDAYS, SHORT_NAME_LETTERS);
    case 'A':
        return take_name(text, WEEKDAYS, SIZE_MAX);
    case 'f':
        return take_digits(text, 1, 6) >= 0;
    case 'H':
        return take_between(text, 0, 23);
    case 'I':
        return take_between(text, 1, 12);
    case 'M':
    case 'S':
        return take_between(text, 0, 59);
    case 'p':
        return take_name(text, WORDS("AM", "PM"), SIZE_MAX);
    case 'z':
        if ((!text_take(text, '+') && !text_take(text, '-')) || take_digits(text, 2, 2) < 0)
            return false;
        text_take(text, ':');
        return take_digits(text, 2, 2) >= 0;
    case 'Z':
        return take_name(text, WORDS("UTC", "GMT"), SIZE_MAX);
    default:
        g_assert_not_reached();
    }
}

static bool take_format(TextCursor *text, const char *format, CalendarDate *date)
{
    for (; *format; format++)
        if (!(*format == '%' ? take_specifier(text, *++format, date) : text_take(text, *format)))
            return false;
    return true;
}

static bool take_date(TextCursor *text, const char *format)
{
    CalendarDate date = {0};
    return take_format(text, format, &date) &&
           g_date_valid_dmy((GDateDay)date.day, (GDateMonth)date.month, (GDateYear)date.year);
}

/* The formats that have not failed, of so many. */
static uint32_t remaining(uint32_t failed, size_t count)
{
    return ~failed & ((UINT32_C(1) << count) - 1);
}

static void add_clock(TextFormats *text_formats, TextCursor rest)
{
    for (uint32_t left = remaining(text_formats->failed_clocks, G_N_ELEMENTS(CLOCKS)); left;
         left &= left - 1) {
        int i = __builtin_ctz(left);
        TextCursor text = rest;
        if (!take_format(&text, CLOCKS[i], &(CalendarDate){0}) || text.at < text.end)
            text_formats->failed_clocks |= UINT32_C(1) << i;
    }
}

static void add_date(TextFormats *text_formats, const Cell *cell)
{
    /* No digit may follow a date, so all formats that fit end it at one place. */
    TextCursor rest = {.at = cell->text, .end = cell->text + cell->length};
    for (uint32_t left = remaining(text_formats->failed_dates, G_N_ELEMENTS(DATES)); left; left &= left - 1) {
        int i = __builtin_ctz(left);
        TextCursor text = {.at = cell->text, .end = rest.end};
        if (take_date(&text, DATES[i]) && !text_at_digit(&text))
            rest.at = text.at;
        else
            text_formats->failed_dates |= UINT32_C(1) << i;
    }
    add_clock(text_formats, rest);
    text_formats->no_dates = !remaining(text_formats->failed_dates, G_N_ELEMENTS(DATES)) ||
                             !remaining(text_formats->failed_clocks, G_N_ELEMENTS(CLOCKS));
}

/* Only a plain number converts once it is stored as text. Its last zeros count: "12.50" is money. */
static bool add_number(TextFormats *text_formats, const Cell *cell)
{
    const char *end = cell->text + cell->length;
    const char *digits = cell->text + (cell->length > 0 && *cell->text == '-');
    const char *point = end;
    for (const char *at = digits; at < end; at++) {
        if (G_LIKELY(is_digit(*at)))
            continue;
        if (*at != '.' || point < end)
            return false;
        point = at;
    }
    text_formats->whole_digits = MAX(text_formats->whole_digits, (int)(point - digits));
    text_formats->decimals = MAX(text_formats->decimals, (int)(end - point) - 1);
    return point > digits && point + 1 != end && (*digits != '0' || point == digits + 1);
}

void text_formats_add(TextFormats *text_formats, const Cell *cell)
{
    text_formats->no_numbers = text_formats->no_numbers || !add_number(text_formats, cell);
    if (!text_formats->no_dates)
        add_date(text_formats, cell);
}

void text_formats_merge(TextFormats *text_formats, const TextFormats *more)
{
    text_formats->no_numbers |= more->no_numbers;
    text_formats->no_dates |= more->no_dates;
    text_formats->whole_digits = MAX(text_formats->whole_digits, more->whole_digits);
    text_formats->decimals = MAX(text_formats->decimals, more->decimals);
    text_formats->failed_dates |= more->failed_dates;
    text_formats->failed_clocks |= more->failed_clocks;
}

static char *number_pin(const TextFormats *text_formats)
{
    int digits = text_formats->whole_digits + text_formats->decimals;
    if (digits > NUMBER_DECIMAL_DIGITS)
        return NULL;
    if (text_formats->decimals == 0)
        return g_strdup(digits > BIGINT_DIGITS ? "\"HUGEINT\"" : "\"BIGINT\"");
    return g_strdup_printf("\"DECIMAL(%d,%d)\"",
                           digits > BIGINT_DIGITS ? NUMBER_DECIMAL_DIGITS : BIGINT_DIGITS,
                           text_formats->decimals);
}

char *text_formats_pin(const TextFormats *text_formats, int nth)
{
    if (!text_formats->no_numbers)
        return nth == 0 ? number_pin(text_formats) : NULL;
    uint32_t dates = remaining(text_formats->failed_dates, G_N_ELEMENTS(DATES));
    uint32_t clocks = remaining(text_formats->failed_clocks, G_N_ELEMENTS(CLOCKS));
    for (; nth > 0; nth--)
        dates &= dates - 1;
    if (!dates || !clocks)
        return NULL;
    const char *clock = CLOCKS[__builtin_ctz(clocks)];
    const char *type = !*clock ? "DATE" : strpbrk(clock, "zZ") ? "TIMESTAMPTZ" : "TIMESTAMP";
    return g_strdup_printf("{ type: \"%s\", format: \"%s%s\" }", type, DATES[__builtin_ctz(dates)], clock);
}
