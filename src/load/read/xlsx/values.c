#include "load/read/xlsx/values.h"

#include <float.h>
#include <math.h>

enum {
    DAY_MS = 24 * 60 * 60 * 1000,
    LAST_DAY = 2958465,       /* 9999-12-31 */
    DAYS_TO_1904 = 1462,      /* between the two date systems */
    FALSE_LEAP_DAY = 60,      /* 1900-02-29, which spreadsheets count */
    JULIAN_OF_DAY_0 = 693594, /* 1899-12-30, as GDate counts */
    ESCAPE_BYTES = sizeof "_x0000_" - 1,
};

/* Those from 27 on differ with the language: Chinese, Japanese, Korean and Thai. */
NumberStyle number_style_builtin(int64_t id)
{
    static const struct {
        int first, last;
        NumberStyle style;
    } ranges[] = {
        {14, 17, SHOWN_AS_DATE},     {18, 21, SHOWN_AS_TIME},     {22, 22, SHOWN_AS_DATETIME},
        {27, 31, SHOWN_AS_DATE},     {32, 33, SHOWN_AS_TIME},     {34, 36, SHOWN_AS_DATE},
        {45, 45, SHOWN_AS_TIME},     {46, 46, SHOWN_AS_DURATION}, {47, 47, SHOWN_AS_TIME},
        {50, 58, SHOWN_AS_DATE},     {71, 74, SHOWN_AS_DATE},     {75, 76, SHOWN_AS_TIME},
        {77, 77, SHOWN_AS_DATETIME}, {78, 78, SHOWN_AS_TIME},     {79, 79, SHOWN_AS_DURATION},
        {80, 80, SHOWN_AS_TIME},     {81, 81, SHOWN_AS_DATE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++)
        if (id >= ranges[i].first && id <= ranges[i].last)
            return ranges[i].style;
    return SHOWN_AS_NUMBER;
}

/* The format of positive numbers in lower case, without what it shows as it is, and without colours,
 * conditions, languages and the decimals of a second. Elapsed time, [h], leaves a bracket. */
static char *placeholders_of(const char *code)
{
    GString *kept = g_string_new(NULL);
    for (const char *at = code; *at && *at != ';'; at++) {
        if (*at == '"' || *at == '[') {
            const char *end = strchrnul(at + 1, *at == '"' ? '"' : ']');
            if (*at == '[' && end > at + 1 && strspn(at + 1, "hmsHMS") == (size_t)(end - at - 1))
                g_string_append(kept, "[s");
            at = *end ? end : end - 1;
        } else if (strchr("\\_*", *at)) {
            at += at[1] != '\0';
        } else if (strchr(".,", *at) && g_str_has_suffix(kept->str, "s")) {
            at += strspn(at + 1, "0");
        } else {
            g_string_append_c(kept, g_ascii_tolower(*at));
        }
    }
    FOR_EACH_STRING (word, WORDS("general", "standard"))
        g_string_replace(kept, word, "0", 0);
    return g_string_free(kept, FALSE);
}

NumberStyle number_style_of(const char *code)
{
    g_autofree char *signs = placeholders_of(code);
    if (strpbrk(signs, "0#?@"))
        return SHOWN_AS_NUMBER;
    if (strchr(signs, '['))
        return SHOWN_AS_DURATION;
    if (strpbrk(signs, "hs"))
        return strpbrk(signs, "yd") ? SHOWN_AS_DATETIME : SHOWN_AS_TIME;
    return strpbrk(signs, "ymd") ? SHOWN_AS_DATE : SHOWN_AS_NUMBER;
}

/* A sheet may have millions of dates, and printf would take a tenth of its time. */
static void append_padded(GString *text, const char *before, int64_t number, int digits)
{
    if (digits > 1 || number >= 10)
        append_padded(text, before, number / 10, digits - 1);
    else
        g_string_append(text, before);
    g_string_append_c(text, (char)('0' + number % 10));
}

static void append_clock(GString *text, const char *before, int64_t ms)
{
    append_padded(text, before, ms / 3600000, 2);
    append_padded(text, ":", ms / 60000 % 60, 2);
    append_padded(text, ":", ms / 1000 % 60, 2);
    if (ms % 1000)
        append_padded(text, ".", ms % 1000, 3);
}

/* A spreadsheet counts in milliseconds, and what lies beyond them is the error of a division. False for a
 * number that is no day. */
static bool spell_time(GString *text, double days, NumberStyle style, bool from_1904)
{
    if (fabs(days) > LAST_DAY)
        return false;
    int64_t ms = llround(days * DAY_MS);
    bool has_day = ms >= DAY_MS || (style != SHOWN_AS_TIME && (ms < 0 || from_1904));
    if (style == SHOWN_AS_DURATION || !has_day) {
        append_clock(g_string_truncate(text, 0), ms < 0 ? "-" : "", ABS(ms));
        return true;
    }
    int64_t clock_ms = (ms % DAY_MS + DAY_MS) % DAY_MS;
    int64_t day = (ms - clock_ms) / DAY_MS + (from_1904 ? DAYS_TO_1904 : 0);
    if ((day == FALSE_LEAP_DAY && !from_1904) || day > LAST_DAY || day <= -JULIAN_OF_DAY_0)
        return false;
    day += !from_1904 && day > 0 && day < FALSE_LEAP_DAY;
    GDate date = {0};
    g_date_set_julian(&date, (guint32)(JULIAN_OF_DAY_0 + day));
    append_padded(g_string_truncate(text, 0), "", g_date_get_year(&date), 4);
    append_padded(text, "-", g_date_get_month(&date), 2);
    append_padded(text, "-", g_date_get_day(&date), 2);
    if (style != SHOWN_AS_DATE || clock_ms)
        append_clock(text, "T", clock_ms);
    return true;
}

/* Most numbers need only lose the zeros that end them: 3.0 is 3. A whole one keeps all the digits that a
 * library gave it. */
static bool trim_plain(GString *value)
{
    const char *digits = value->str + (value->str[0] == '-');
    size_t whole = strspn(digits, "0123456789");
    size_t fraction = digits[whole] == '.' ? strspn(digits + whole + 1, "0123456789") : 0;
    if (whole == 0 || (whole > 1 && *digits == '0') || digits[whole + (fraction ? fraction + 1 : 0)])
        return false;
    while (fraction > 0 && digits[whole + fraction] == '0')
        fraction--;
    if (fraction > 0 && whole + fraction > DBL_DIG)
        return false;
    g_string_truncate(value, (size_t)(digits - value->str) + whole + (fraction ? fraction + 1 : 0));
    return true;
}

static void spell_shortest(GString *value, double number)
{
    FOR_EACH_STRING (format, WORDS("%.15g", "%.16g", "%.17g")) {
        g_ascii_formatd(g_string_set_size(value, G_ASCII_DTOSTR_BUF_SIZE)->str, G_ASCII_DTOSTR_BUF_SIZE,
                        format, number);
        g_string_truncate(value, strlen(value->str));
        if (g_ascii_strtod(value->str, NULL) == number)
            return;
    }
}

CellKind spell_number(GString *value, NumberStyle style, bool from_1904)
{
    if (style == SHOWN_AS_NUMBER && trim_plain(value))
        return CELL_NUMBER;
    char *end = NULL;
    double number = g_ascii_strtod(value->str, &end);
    if (end == value->str || end[strspn(end, " \t\r\n")] || !isfinite(number) || strpbrk(value->str, "xX"))
        return CELL_STRING;
    if (style != SHOWN_AS_NUMBER && spell_time(value, number, style, from_1904))
        return CELL_STRING;
    spell_shortest(value, number);
    return CELL_JS_NUMBER;
}

/* The UTF-16 unit of an escape at this place, or -1. */
static int escaped_unit(const char *at, const char *end)
{
    if (end - at < ESCAPE_BYTES || at[0] != '_' || at[1] != 'x' || at[ESCAPE_BYTES - 1] != '_')
        return -1;
    int unit = 0;
    for (int i = 2; i < ESCAPE_BYTES - 1; i++) {
        if (!g_ascii_isxdigit(at[i]))
            return -1;
        unit = unit * 16 + g_ascii_xdigit_value(at[i]);
    }
    return unit;
}

/* Half of a surrogate pair is no character, and stays as it is written. */
void unescape_text(GString *text, size_t start)
{
    const char *end = text->str + text->len;
    char *to = memchr(text->str + start, '_', text->len - start);
    for (const char *at = to; at && at < end;) {
        int code = escaped_unit(at, end);
        int low = code >= 0xD800 && code < 0xDC00 ? escaped_unit(at + ESCAPE_BYTES, end) : -1;
        bool pair = low >= 0xDC00 && low < 0xE000;
        if (pair)
            code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
        if (code < 0 || !g_unichar_validate((gunichar)code)) {
            *to++ = *at++;
            continue;
        }
        at += pair ? 2 * ESCAPE_BYTES : ESCAPE_BYTES;
        to += g_unichar_to_utf8((gunichar)code, to);
    }
    if (to)
        g_string_truncate(text, (size_t)(to - text->str));
}
