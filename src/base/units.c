#include "base/units.h"

#include "base/words.h"

#include <inttypes.h>

enum {
    MINUTE_S = 60,
    HOUR_S = 60 * MINUTE_S,
    DAY_S = 24 * HOUR_S,
};

char *elapsed_text(int64_t duration_ms)
{
    int64_t seconds = duration_ms / 1000;
    if (seconds == 0)
        return g_strdup_printf("%" PRId64 " ms", duration_ms);
    if (seconds < 10 && duration_ms % 1000)
        return g_strdup_printf("%" PRId64 ".%" PRId64 " s", seconds, duration_ms % 1000 / 100);
    if (seconds < MINUTE_S)
        return g_strdup_printf("%" PRId64 " s", seconds);
    if (seconds < HOUR_S)
        return g_strdup_printf("%" PRId64 "m %02" PRId64 "s", seconds / MINUTE_S, seconds % MINUTE_S);
    return g_strdup_printf("%" PRId64 "h %02" PRId64 "m", seconds / HOUR_S, seconds % HOUR_S / MINUTE_S);
}

char *size_text(int64_t bytes)
{
    /* GLib joins number and unit with a no-break space, which a search for "1.2 MiB" would miss. */
    g_autofree char *size = g_format_size_full((guint64)bytes, G_FORMAT_SIZE_IEC_UNITS);
    return g_utf8_normalize(size, -1, G_NORMALIZE_NFKC);
}

static GDateTime *local_time(int64_t time_us, const char *timezone)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(timezone);
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(time_us / G_USEC_PER_SEC);
    return zone ? g_date_time_to_timezone(utc, zone) : g_steal_pointer(&utc);
}

char *time_text(int64_t time_us, const char *timezone)
{
    g_autoptr(GDateTime) time = local_time(time_us, timezone);
    return g_date_time_format(time, "%F %T");
}

char *firing_text(int64_t time_us, const char *timezone)
{
    g_autoptr(GDateTime) time = local_time(time_us, timezone);
    return g_date_time_format(time, "%a %F %R");
}

char *ago_text(int64_t time_us)
{
    int64_t seconds = (g_get_real_time() - time_us) / G_USEC_PER_SEC;
    if (seconds < MINUTE_S)
        return g_strdup("just now");
    g_autofree char *span = seconds < HOUR_S       ? count_of(seconds / MINUTE_S, "minute")
                            : seconds < 2L * DAY_S ? count_of(seconds / HOUR_S, "hour")
                                                   : count_of(seconds / DAY_S, "day");
    return g_strconcat(span, " ago", NULL);
}

json_t *time_to_json(int64_t time_us, const char *timezone)
{
    if (!time_us)
        return json_null();
    g_autoptr(GDateTime) time = local_time(time_us, timezone);
    g_autofree char *clock = g_date_time_format(time, "%FT%T");
    g_autofree char *offset = g_date_time_format(time, "%:z");
    return json_sprintf("%s.%03d%s", clock, (int)(time_us % G_USEC_PER_SEC / 1000), offset);
}

char *spend_text(const json_t *spend)
{
    GString *text = g_string_new(NULL);
    double cost = json_number_value(json_object_get(spend, "dollars"));
    g_autofree char *requests = count_of(json_get_int(spend, "requests"), "request");
    g_autofree char *tokens = count_of(json_get_int(spend, "tokens"), "token");
    g_autofree char *dollars = dollars_text(cost);
    text_item(text, ", ", "%s", requests);
    if (json_get_int(spend, "tokens"))
        text_item(text, ", ", "%s", tokens);
    if (cost > 0)
        text_item(text, ", ", "%s", dollars);
    return g_string_free(text, FALSE);
}
