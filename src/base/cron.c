#include "base/cron.h"

enum {
    MINUTE_S = 60,
    HOUR_S = 60 * MINUTE_S,
    DAY_S = 24 * HOUR_S,
    FIELD_COUNT = 5,
    JULIAN_DAY_OF_1970 = 719163,
    LEAP_YEAR = 2000,
};

typedef struct {
    const char *noun;
    int least, most;
    Strings names; /* of the values from `least` on, each also known by its first three letters */
} CronField;

static const CronField FIELDS[FIELD_COUNT] = {
    {"minute", 0, 59, NULL},
    {"hour", 0, 23, NULL},
    {"day of the month", 1, 31, NULL},
    {"month", 1, 12,
     WORDS("january", "february", "march", "april", "may", "june", "july", "august", "september", "october",
           "november", "december")},
    {"day of the week", 0, 7,
     WORDS("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")},
};

static bool has(uint64_t set, int value)
{
    return (set >> value) & 1;
}

/* The first value from `from` on that the word stands for, or -1. */
static int read_value(const CronField *field, const char *word, int from)
{
    guint64 number = 0;
    if (g_ascii_string_to_unsigned(word, 10, (guint64)from, (guint64)field->most, &number, NULL))
        return (int)number;
    for (int value = from; field->names && value <= field->most; value++) {
        const char *name = field->names[value - field->least];
        if (g_ascii_strncasecmp(word, name, strlen(word) == 3 ? 3 : G_MAXSIZE) == 0)
            return value;
    }
    return -1;
}

/* Adds `*`, `N` or `N-M`, each with an optional `/STEP`. It cuts `item` up. */
static bool add_item(const CronField *field, char *item, uint64_t *set)
{
    char *range = strsep(&item, "/");
    guint64 step = 1;
    if (item && !g_ascii_string_to_unsigned(item, 10, 1, (guint64)field->most + 1, &step, NULL))
        return false;
    bool all = g_str_equal(range, "*");
    int first = all ? field->least : read_value(field, strsep(&range, "-"), field->least);
    if (first < 0)
        return false;
    int last = all ? field->most : range ? read_value(field, range, first) : item ? field->most : first;
    for (int value = first; value <= last; value += (int)step)
        *set |= UINT64_C(1) << value;
    return last >= 0;
}

static bool read_field(const CronField *field, const char *text, uint64_t *set, GError **error)
{
    g_autofree char *copy = g_strdup(text);
    for (char *rest = copy; rest;) {
        if (add_item(field, strsep(&rest, ","), set))
            continue;
        fail(error, PROBLEM_SCHEDULE_INVALID, "cron's %s cannot be `%.40s`", field->noun, text);
        return problem_hint(
            *error,
            "It takes `*`, numbers from %d to %d, rising ranges, steps and lists: `1-5`, `*/2`, `1,3`.",
            field->least, field->most);
    }
    return true;
}

static bool ever_fires(const Cron *cron)
{
    bool fires = cron->either_day;
    for (int month = 1; month <= 12; month++)
        for (int day = 1; day <= g_date_get_days_in_month((GDateMonth)month, LEAP_YEAR); day++)
            fires |= has(cron->months, month) && has(cron->days, day);
    return fires;
}

bool cron_parse(Cron *cron, const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    if (g_strv_length(words) != FIELD_COUNT) {
        fail(error, PROBLEM_SCHEDULE_INVALID, "cron has five fields, and this has %u", g_strv_length(words));
        return problem_hint(
            *error, "They are minute, hour, day of the month, month and day of the week: \"30 6 * * 1-5\".");
    }
    *cron = (Cron){.either_day = !g_str_equal(words[2], "*") && !g_str_equal(words[4], "*")};
    uint64_t *sets[FIELD_COUNT] = {&cron->minutes, &cron->hours, &cron->days, &cron->months, &cron->weekdays};
    for (int i = 0; i < FIELD_COUNT; i++)
        if (!read_field(&FIELDS[i], words[i], sets[i], error))
            return false;
    cron->weekdays |= has(cron->weekdays, 7);
    if (ever_fires(cron))
        return true;
    fail(error, PROBLEM_SCHEDULE_INVALID, "it would never fire, since none of its months has such a day");
    return problem_hint(*error, "Choose another day or month.");
}

static bool fires_on(const Cron *cron, int64_t days_since_1970)
{
    GDate date = {0};
    g_date_set_julian(&date, (guint32)(JULIAN_DAY_OF_1970 + days_since_1970));
    bool by_day = has(cron->days, g_date_get_day(&date));
    bool by_weekday = has(cron->weekdays, (int)g_date_get_weekday(&date) % 7);
    return has(cron->months, (int)g_date_get_month(&date)) &&
           (cron->either_day ? by_day || by_weekday : by_day && by_weekday);
}

/* What the zone's clocks show at an instant, counted as if it were UTC. */
static int64_t wall_time_s(GTimeZone *zone, int64_t instant_s)
{
    int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, instant_s);
    return instant_s + g_time_zone_get_offset(zone, interval);
}

/* Only the offsets of the day before and the day after can apply, and the larger gives the earlier instant.
 */
static int64_t first_reaching_s(GTimeZone *zone, int64_t wall_s)
{
    int64_t offset_before_s = wall_time_s(zone, wall_s - DAY_S) - (wall_s - DAY_S);
    int64_t offset_after_s = wall_time_s(zone, wall_s + DAY_S) - (wall_s + DAY_S);
    int64_t instant_s = wall_s - MAX(offset_before_s, offset_after_s);
    while (wall_time_s(zone, instant_s) < wall_s)
        instant_s += MINUTE_S;
    return instant_s;
}

int64_t cron_next_us(const Cron *cron, GTimeZone *zone, int64_t after_us)
{
    int64_t wall_s = wall_time_s(zone, after_us / G_USEC_PER_SEC) / MINUTE_S * MINUTE_S + MINUTE_S;
    for (;;) {
        if (!fires_on(cron, wall_s / DAY_S))
            wall_s += DAY_S - wall_s % DAY_S;
        else if (!has(cron->hours, (int)(wall_s % DAY_S / HOUR_S)))
            wall_s += HOUR_S - wall_s % HOUR_S;
        else if (!has(cron->minutes, (int)(wall_s % HOUR_S / MINUTE_S)) ||
                 first_reaching_s(zone, wall_s) * G_USEC_PER_SEC <= after_us)
            wall_s += MINUTE_S;
        else
            return first_reaching_s(zone, wall_s) * G_USEC_PER_SEC;
    }
}
