#include "base/clock.h"

enum {
    FIRST_YEAR = 1971,
    LAST_YEAR = 9000,
};

/* 0 when the text is no instant. */
static int64_t parse_us(const char *text)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
    if (!time || g_date_time_get_year(time) < FIRST_YEAR || g_date_time_get_year(time) > LAST_YEAR)
        return 0;
    return g_date_time_to_unix(time) * G_USEC_PER_SEC + g_date_time_get_microsecond(time);
}

bool clock_check(GError **error)
{
    const char *text = g_getenv("CROFT_NOW");
    if (!text || !*text || parse_us(text))
        return true;
    fail(error, PROBLEM_USAGE_ERROR, "CROFT_NOW is `%s`, which is not an instant", text);
    return problem_hint(*error,
                        "Write it as 2026-03-02T10:05:00Z or 2026-03-02T11:05:00+01:00, or unset it.");
}

int64_t clock_now_us(void)
{
    const char *text = g_getenv("CROFT_NOW");
    return text && *text ? parse_us(text) : g_get_real_time();
}
