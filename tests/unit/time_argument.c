#include "load/time_argument.h"

static char *utc_text(int64_t time_us)
{
    g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_utc(0);
    g_autoptr(GDateTime) time = g_date_time_add(epoch, time_us);
    return g_date_time_format(time, "%F %T.%f");
}

static void test_forms(void)
{
    static const char *const cases[][3] = {
        {"2026-03-29", "2026-03-28 23:00:00.000000", "2026-03-29 21:59:59.999999"},
        {"2026-W09-7", "2026-02-28 23:00:00.000000", "2026-03-01 22:59:59.999999"},
        {"2026-03-01T09", "2026-03-01 08:00:00.000000", "2026-03-01 08:59:59.999999"},
        {"2026-03-01 09:30", "2026-03-01 08:30:00.000000", "2026-03-01 08:30:59.999999"},
        {"2026-03-01t09:30z", "2026-03-01 09:30:00.000000", "2026-03-01 09:30:59.999999"},
        {"2026-03-01 09:30:15 UTC", "2026-03-01 09:30:15.000000", "2026-03-01 09:30:15.999999"},
        {"2026-03-01T09:30:15,5 -0500", "2026-03-01 14:30:15.500000", "2026-03-01 14:30:15.599999"},
        {"2026-03-01T09:30:15.123456789+05:30", "2026-03-01 04:00:15.123456", "2026-03-01 04:00:15.123456"},
        {"2016-12-31T23:59:60Z", "2016-12-31 23:59:59.000000", "2016-12-31 23:59:59.999999"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        TimeRange range;
        g_assert_true(time_argument_parse(cases[i][0], "Europe/Berlin", &range));
        g_autofree char *first = utc_text(range.first_us);
        g_autofree char *last = utc_text(range.last_us);
        g_assert_cmpstr(first, ==, cases[i][1]);
        g_assert_cmpstr(last, ==, cases[i][2]);
    }
}

static void test_time_ago(void)
{
    TimeRange range;
    int64_t before_us = g_get_real_time();
    g_assert_true(time_argument_parse("-90d", "UTC", &range));
    g_assert_cmpint(range.first_us + 90 * G_TIME_SPAN_DAY, >=, before_us);
    g_assert_cmpint(range.last_us + 90 * G_TIME_SPAN_DAY, <=, g_get_real_time());
}

static void test_no_time(void)
{
    Strings texts = (const char *[]){
        "", "4000", "90d", "2025-02-30", "01/02/2026", "2026-03-01T25:00", "2026-03-01 noon", NULL};
    TimeRange range;
    FOR_EACH_STRING (text, texts)
        g_assert_false(time_argument_parse(text, "UTC", &range));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/time_argument/forms", test_forms);
    g_test_add_func("/time_argument/time_ago", test_time_ago);
    g_test_add_func("/time_argument/no_time", test_no_time);
    return g_test_run();
}
