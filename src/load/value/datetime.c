#include "load/value/datetime.h"

#include "load/value/text_cursor.h"

enum {
    LONGEST_BYTES = 64,
    NANO_DIGITS = 9,
    CENTURY_PIVOT = 69,
    FAR_YEAR = 40,
};

/* A number, or the name of a month. */
typedef struct {
    int value;
    int digits; /* 0 for a name */
} DatePart;

static bool take_text(TextCursor *text, const char *wanted)
{
    size_t length = strlen(wanted);
    bool found = (size_t)(text->end - text->at) >= length && memcmp(text->at, wanted, length) == 0;
    text->at += found ? length : 0;
    return found;
}

static Cell read_word(TextCursor *text)
{
    const char *start = text->at;
    while (text->at < text->end && (g_ascii_isalpha(*text->at) || (unsigned char)*text->at >= 0xC3 ||
                                    (text->at > start && ((unsigned char)*text->at & 0xC0) == 0x80)))
        text->at++;
    return (Cell){.text = start, .length = (uint32_t)(text->at - start)};
}

static bool take_word(TextCursor *text, const char *wanted)
{
    TextCursor ahead = *text;
    Cell word = read_word(&ahead);
    if (!cell_is_any_case(&word, wanted))
        return false;
    *text = ahead;
    return true;
}

static void skip_spaces(TextCursor *text)
{
    while (text_take(text, ' '))
        continue;
    take_text(text, "\u202f"); /* stands before AM and PM in newer exports */
}

static inline bool set_date(DateTime *datetime, int year, int month, int day)
{
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (year < 1 || month < 1 || month > 12 || day < 1)
        return false;
    bool leap_day = month == 2 && day == 29 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (day > lengths[month - 1] && !leap_day)
        return false;

    /* With years that start in March, the leap day comes last. */
    enum {
        DAYS_BEFORE_1970 = 719468
    };
    int years = year - (month <= 2);
    int day_of_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    datetime->days = years * 365 + years / 4 - years / 100 + years / 400 + day_of_year - DAYS_BEFORE_1970;
    return true;
}

static bool read_fraction(TextCursor *text, DateTime *datetime)
{
    int digits = text_read_digits(text, NANO_DIGITS, &datetime->nanos);
    for (int i = digits; i < NANO_DIGITS; i++)
        datetime->nanos *= 10;
    for (; text_at_digit(text); text->at++)
        datetime->beyond_nanos |= *text->at != '0';
    return digits > 0;
}

static bool read_offset(TextCursor *text, DateTime *datetime)
{
    bool west = text_take(text, '-');
    if (!west && !text_take(text, '+'))
        return true;
    int hours = 0, minutes = 0;
    if (text_read_digits(text, 2, &hours) != 2 || hours > 23)
        return false;
    if ((text_take(text, ':') || text_at_digit(text)) &&
        (text_read_digits(text, 2, &minutes) != 2 || minutes > 59))
        return false;
    datetime->has_offset = true;
    datetime->offset_s = (hours * 3600 + minutes * 60) * (west ? -1 : 1);
    return true;
}

static bool read_half_of_day(TextCursor *text, int *hour)
{
    skip_spaces(text);
    bool after_noon = take_word(text, "pm") || take_text(text, "p.m.");
    if (!after_noon && !take_word(text, "am") && !take_text(text, "a.m."))
        return true;
    bool valid = *hour >= 1 && *hour <= 12;
    *hour = *hour % 12 + (after_noon ? 12 : 0);
    skip_spaces(text);
    return valid;
}

/* Reads a time of day and its offset, which must end the text. */
static bool read_time(TextCursor *text, bool from_csv, DateTime *datetime)
{
    int hour = 0, minute = 0, second = 0;
    if (text_read_digits(text, 2, &hour) < (from_csv ? 1 : 2) || !text_take(text, ':') ||
        text_read_digits(text, 2, &minute) != 2)
        return false;
    if (text_take(text, ':') &&
        (text_read_digits(text, 2, &second) != 2 ||
         ((text_take(text, '.') || text_take(text, ',')) && !read_fraction(text, datetime))))
        return false;
    if (from_csv && !read_half_of_day(text, &hour))
        return false;
    datetime->has_time = true;
    datetime->seconds = hour * 3600 + minute * 60 + second;

    bool zulu = text_take(text, 'Z') || text_take(text, 'z');
    datetime->has_offset = zulu || (from_csv && (take_word(text, "UTC") || take_word(text, "GMT")));
    return (zulu || read_offset(text, datetime)) && text->at == text->end && hour < 24 && minute < 60 &&
           second < 60;
}

static inline bool read_iso(TextCursor text, DateTime *datetime)
{
    int year = 0, month = 0, day = 0;
    if (text_read_digits(&text, 4, &year) != 4 || !text_take(&text, '-') ||
        text_read_digits(&text, 2, &month) != 2 || !text_take(&text, '-') ||
        text_read_digits(&text, 2, &day) != 2 || !set_date(datetime, year, month, day))
        return false;
    return text.at == text.end ||
           ((text_take(&text, 'T') || text_take(&text, ' ') || text_take(&text, 't')) &&
            read_time(&text, false, datetime));
}

/* Whether a word of three letters or more starts one of the names, each of which follows a space. */
static bool starts_a_name(const Cell *word, const char *names)
{
    if (word->length < 3)
        return false;
    for (const char *name = names; name; name = strchr(name + 1, ' '))
        if (g_ascii_strncasecmp(name + 1, word->text, word->length) == 0)
            return true;
    return false;
}

/* The month that a word names or abbreviates in English, German, French, Spanish, Italian, Portuguese,
 * Dutch, Swedish or Danish; 0 for none, or for more than one. */
static int month_named(const Cell *word)
{
    static const char *const months[] = {
        " january januar jänner janvier enero gennaio janeiro januari",
        " february februar février fevrier febrero febbraio fevereiro februari",
        " march märz mrz mars marts marzo março maart mrt",
        " april avril abril aprile",
        " may mai maj mayo maggio maio mei",
        " june juni juin junio giugno junho",
        " july juli juillet julio luglio julho",
        " august août aout agosto augustus augusti",
        " september septembre septiembre settembre setembro",
        " october oktober octobre octubre ottobre outubro",
        " november novembre noviembre novembro",
        " december dezember décembre decembre diciembre dicembre dezembro",
    };
    int found = 0;
    for (int month = 1; month <= 12; month++) {
        if (!starts_a_name(word, months[month - 1]))
            continue;
        if (found)
            return 0;
        found = month;
    }
    return found;
}

static void skip_weekday(TextCursor *text)
{
    TextCursor ahead = *text;
    Cell word = read_word(&ahead);
    if (!starts_a_name(&word, " monday tuesday wednesday thursday friday saturday sunday"))
        return;
    text_take(&ahead, ',');
    skip_spaces(&ahead);
    *text = ahead;
}

static bool read_part(TextCursor *text, DatePart *part)
{
    part->digits = text_read_digits(text, 4, &part->value);
    if (part->digits > 0)
        return part->digits != 3 && !text_at_digit(text);
    Cell word = read_word(text);
    part->value = month_named(&word);
    return part->value > 0;
}

/* Skips what stands between two parts, and returns it if it is a single mark. */
static char read_gap(TextCursor *text)
{
    const char *start = text->at;
    if (take_text(text, "年") || take_text(text, "月"))
        return '-';
    if (!take_word(text, "st") && !take_word(text, "nd") && !take_word(text, "rd"))
        take_word(text, "th");
    bool marked = text_take(text, '/') || text_take(text, '-') || text_take(text, '.');
    char mark = marked && text->at == start + 1 ? *start : 0;
    text_take(text, ',');
    skip_spaces(text);
    if (take_word(text, "de"))
        skip_spaces(text);
    return mark;
}

static bool set_written_date(DateTime *datetime, DatePart year, DatePart month, DatePart day)
{
    if (year.digits == 2) {
        datetime->far_century = year.value >= FAR_YEAR && year.value < CENTURY_PIVOT;
        year.value += year.value < CENTURY_PIVOT ? 2000 : 1900;
    } else if (year.digits != 4) {
        return false;
    }
    return month.digits <= 2 && day.digits >= 1 && day.digits <= 2 &&
           set_date(datetime, year.value, month.value, day.value);
}

static bool set_numeric_date(DateTime *datetime, const DatePart parts[3], char mark, bool day_first)
{
    if (parts[0].digits == 4)
        return set_written_date(datetime, parts[0], parts[1], parts[2]);
    bool like_a_version = mark == '.' && parts[2].digits < 4 && parts[0].digits + parts[1].digits < 4;
    if (like_a_version)
        return false;
    DateTime other = {0};
    datetime->by_order = true;
    datetime->slashed = mark == '/';
    datetime->year_first = set_written_date(&other, parts[0], parts[1], parts[2]);
    return set_written_date(datetime, parts[2], parts[day_first], parts[!day_first]);
}

static bool read_written_date(TextCursor *text, bool day_first, DateTime *datetime)
{
    DatePart parts[3];
    if (!read_part(text, &parts[0]))
        return false;
    char mark = read_gap(text);
    if (!read_part(text, &parts[1]))
        return false;
    char second_mark = read_gap(text);
    if (!read_part(text, &parts[2]))
        return false;
    if (!take_text(text, "日") && second_mark == '.')
        text_take(text, '.');

    if (parts[0].digits == 0)
        return parts[1].digits > 0 && set_written_date(datetime, parts[2], parts[0], parts[1]);
    if (parts[1].digits == 0)
        return parts[0].digits == 4 ? set_written_date(datetime, parts[0], parts[1], parts[2])
                                    : set_written_date(datetime, parts[2], parts[1], parts[0]);
    return mark && mark == second_mark && set_numeric_date(datetime, parts, mark, day_first);
}

/* Spares most text the search among the names of months. */
static bool could_be_written_date(TextCursor text)
{
    int digits = 0, runs = 0;
    for (bool after_digit = false; text.at < text.end; text.at++) {
        bool digit = text_at_digit(&text);
        digits += digit;
        runs += digit && !after_digit;
        after_digit = digit;
    }
    return digits >= 3 && runs >= 2;
}

static bool read_csv_cell(const Cell *cell, bool day_first, DateTime *datetime)
{
    Cell bare = cell_trimmed(cell);
    TextCursor text = {bare.text, bare.text + bare.length};
    *datetime = (DateTime){0};
    if (!could_be_written_date(text))
        return false;
    skip_weekday(&text);
    if (!read_written_date(&text, day_first, datetime))
        return false;
    if (text.at == text.end)
        return true;

    const char *date_end = text.at;
    if (!text_take(&text, 'T') && !text_take(&text, ':'))
        text_take(&text, ',');
    skip_spaces(&text);
    if (take_word(&text, "at"))
        skip_spaces(&text);
    return text.at > date_end && read_time(&text, true, datetime);
}

bool datetime_read(const Cell *cell, bool day_first, DateTime *datetime)
{
    *datetime = (DateTime){0};
    return cell->length <= LONGEST_BYTES &&
           (read_iso((TextCursor){cell->text, cell->text + cell->length}, datetime) ||
            (cell->kind == CELL_CSV && read_csv_cell(cell, day_first, datetime)));
}

/* The calendar repeats, so the date is read in a year of four digits, and moved by whole cycles. */
bool datetime_read_any_year(const Cell *cell, DateTime *datetime)
{
    enum {
        CYCLE_YEARS = 400,
        CYCLE_DAYS = 146097,
        LAST_YEAR = 5874897,
    };
    TextCursor text = {cell->text, cell->text + cell->length};
    bool before_christ = cell->length > 3 && memcmp(text.end - 3, " BC", 3) == 0;
    text.end -= before_christ ? 3 : 0;
    int year = 0;
    if (text_read_digits(&text, 7, &year) < 4 || year > LAST_YEAR || (!before_christ && year <= 9999))
        return false;
    year = before_christ ? 1 - year : year;
    int cycles = year / CYCLE_YEARS - 5;
    g_autofree char *near =
        g_strdup_printf("%d%.*s", year - cycles * CYCLE_YEARS, (int)(text.end - text.at), text.at);
    *datetime = (DateTime){0};
    if (!read_iso((TextCursor){near, near + strlen(near)}, datetime))
        return false;
    datetime->days = (int32_t)(datetime->days + (int64_t)cycles * CYCLE_DAYS);
    return true;
}

bool datetime_fits_decimals(const DateTime *datetime, int decimals)
{
    int unit = 1;
    for (int i = decimals; i < NANO_DIGITS && datetime->nanos; i++)
        unit *= 10;
    return !datetime->beyond_nanos && datetime->nanos % unit == 0;
}
