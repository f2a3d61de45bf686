#include "base/duration.h"

static void test_durations(void)
{
    static const struct {
        const char *text;
        int64_t ms; /* -1 when it is refused */
    } cases[] = {
        {"500ms", 500},
        {"90s", 90000},
        {"10m", 600000},
        {"1.5h", 5400000},
        {"30 days", 2592000000},
        {" 1 Day ", 86400000},
        {"1h 30m", 5400000},
        {"2w", 1209600000},
        {"0s", 0},
        {"", -1},
        {"10", -1},
        {"m", -1},
        {"-5s", -1},
        {"1e3s", -1},
        {"1M", -1},
        {"1 month", -1},
        {"1h30", -1},
        {"1,5h", -1},
        {"99999999999999999999 days", -1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t ms = -1;
        g_assert_cmpint(duration_parse(cases[i].text, &ms), ==, cases[i].ms >= 0);
        g_assert_cmpint(ms, ==, cases[i].ms);
    }
}

static void test_spelling_reads_back(void)
{
    for (int64_t ms = 0; ms < 2000000000; ms = ms * 6 + 500) {
        g_autofree char *text = duration_spell(ms);
        int64_t back = -1;
        g_assert_true(duration_parse(text, &back));
        g_assert_cmpint(back, ==, ms);
    }
}

static void test_rates(void)
{
    Rate rate = {0};
    g_assert_true(rate_parse("500 / min", &rate));
    g_assert_cmpint(rate.count, ==, 500);
    g_assert_cmpint(rate.period_ms, ==, 60000);

    static const char *const refused[] = {"",      "20", "20/",    "0/s",  "0.5/s",
                                          "1.5/s", "/s", "20/s/s", "20/x", NULL};
    FOR_EACH_STRING (text, refused)
        g_assert_false(rate_parse(text, &rate));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/duration/parse", test_durations);
    g_test_add_func("/duration/spell", test_spelling_reads_back);
    g_test_add_func("/duration/rate", test_rates);
    return g_test_run();
}
