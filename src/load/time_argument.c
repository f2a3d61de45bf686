#include "load/time_argument.h"

#include "base/duration.h"
#include "load/value/datetime.h"

/* The date, as much of the clock as was typed, and the zone. */
#define PARTS_PATTERN "^(\\d{4}-(?:\\d\\d-\\d\\d|W\\d\\d-\\d))(?:[Tt ]([\\d:]*(?:[.,]\\d*)?)\\s*(.*))?$"

#define FIRST_CLOCK "00:00:00.000000"
#define LAST_CLOCK "23:59:59.999999"

/* The loader knows no week dates, such as 2026-W09-7. */
static char *calendar_date(const char *date)
{
    g_autofree char *midnight = g_strconcat(date, "T00:00:00Z", NULL);
    g_autoptr(GDateTime) day = strchr(date, 'W') ? g_date_time_new_from_iso8601(midnight, NULL) : NULL;
    return day ? g_date_time_format(day, "%F") : g_strdup(date);
}

/* What `clock` leaves out comes from the end of `filler`. A leap second counts as the one before it. */
static bool read_instant(const char *date, const char *clock, const char *filler, GTimeZone *zone,
                         int64_t *time_us)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%sT%.*s%s", date, (int)strlen(filler), clock,
                    filler + MIN(strlen(clock), strlen(filler)));
    g_string_replace(text, ":59:60", ":59:59", 1);
    DateTime datetime;
    if (!datetime_read(&(Cell){.text = text->str, .length = (uint32_t)text->len}, false, &datetime))
        return false;
    gint64 local_s = datetime.days * (G_TIME_SPAN_DAY / G_TIME_SPAN_SECOND) + datetime.seconds;
    int interval = g_time_zone_adjust_time(zone, G_TIME_TYPE_STANDARD, &local_s);
    *time_us = (local_s - g_time_zone_get_offset(zone, interval)) * G_USEC_PER_SEC + datetime.nanos / 1000;
    return true;
}

bool time_argument_parse(const char *text, const char *timezone, TimeRange *range)
{
    int64_t ago_ms = 0;
    if (*text == '-' && duration_parse(text + 1, &ago_ms)) {
        range->first_us = range->last_us = g_get_real_time() - ago_ms * G_TIME_SPAN_MILLISECOND;
        return true;
    }
    g_auto(GStrv) parts = g_regex_split_simple(PARTS_PATTERN, text, 0, 0);
    if (g_strv_length(parts) < 2)
        return false;
    bool has_time = g_strv_length(parts) > 3;
    g_autofree char *date = calendar_date(parts[1]);
    const char *clock = has_time ? parts[2] : "";
    g_autofree char *offset = g_strchomp(g_ascii_strup(has_time ? parts[3] : "", -1));
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(*offset ? offset : timezone);
    return zone && read_instant(date, clock, FIRST_CLOCK, zone, &range->first_us) &&
           read_instant(date, clock, LAST_CLOCK, zone, &range->last_us);
}
