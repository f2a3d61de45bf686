#include "base/duration.h"

#include <math.h>

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)
#define LONGEST_MS (36525 * DAY_MS)

enum {
    LARGEST_RATE = 1000000000
};

/* Longest first. The first name of each is the one that is written. */
static const struct {
    int64_t ms;
    const char *names[6];
} UNITS[] = {
    {7 * DAY_MS, {"w", "week", "weeks"}},
    {DAY_MS, {"d", "day", "days"}},
    {HOUR_MS, {"h", "hr", "hrs", "hour", "hours"}},
    {MINUTE_MS, {"m", "min", "mins", "minute", "minutes"}},
    {SECOND_MS, {"s", "sec", "secs", "second", "seconds"}},
    {1, {"ms", "millisecond", "milliseconds"}},
};

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, " \t");
}

/* Reads a unit and the spaces around it; 0 when there is none. A lone "M" may mean a month, and is none. */
static int64_t read_unit(const char **cursor)
{
    const char *at = skip_spaces(*cursor);
    size_t length = strspn(at, G_CSET_a_2_z G_CSET_A_2_Z);
    g_autofree char *word = g_ascii_strdown(at, (gssize)length);
    *cursor = skip_spaces(at + length);
    for (size_t i = 0; i < G_N_ELEMENTS(UNITS); i++)
        if (strings_contain(UNITS[i].names, word) && !(length == 1 && *at == 'M'))
            return UNITS[i].ms;
    return 0;
}

/* Reads digits with an optional fraction; negative when there are none. */
static double read_number(const char **cursor)
{
    const char *at = skip_spaces(*cursor);
    size_t length = strspn(at, G_CSET_DIGITS);
    if (at[length] == '.' && g_ascii_isdigit(at[length + 1]))
        length += 1 + strspn(at + length + 1, G_CSET_DIGITS);
    g_autofree char *digits = g_strndup(at, length);
    *cursor = at + length;
    return length > 0 ? g_ascii_strtod(digits, NULL) : -1;
}

bool duration_parse(const char *text, int64_t *ms)
{
    double total_ms = 0;
    do {
        double count = read_number(&text);
        int64_t unit_ms = read_unit(&text);
        if (count < 0 || unit_ms == 0)
            return false;
        total_ms += count * (double)unit_ms;
    } while (*text);
    if (total_ms > (double)LONGEST_MS)
        return false;
    *ms = llround(total_ms);
    return true;
}

char *duration_spell(int64_t ms)
{
    size_t unit = 0;
    while (ms % UNITS[unit].ms != 0)
        unit++;
    return g_strdup_printf("%" G_GINT64_FORMAT "%s", ms / UNITS[unit].ms,
                           ms == 0 ? "s" : UNITS[unit].names[0]);
}

bool rate_parse(const char *text, Rate *rate)
{
    double count = read_number(&text);
    text = skip_spaces(text);
    if (count < 1 || count > LARGEST_RATE || count != floor(count) || *text++ != '/')
        return false;
    int64_t period_ms = read_unit(&text);
    if (period_ms == 0 || *text)
        return false;
    *rate = (Rate){(int64_t)count, period_ms};
    return true;
}
