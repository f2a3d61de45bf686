/* Words are turned into cron, which alone says when anything fires. */
#include "project/schedule.h"

#include "base/suggest.h"
#include "base/words.h"

enum {
    LONGEST_TEXT_BYTES = 500
};

static const Strings WEEKDAYS =
    WORDS("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday");

/* All words but the weekdays. */
static const Strings VOCABULARY =
    WORDS("every", "each", "minute", "minutes", "hour", "hours", "hourly", "day", "daily", "weekday",
          "weekdays", "weekend", "weekends", "week", "weekly", "month", "monthly", "year", "yearly",
          "annually", "midnight", "noon");

/* The words that are left to read. */
typedef struct {
    Strings at;
} Phrase;

/* Moves past the next word if it is one of these. */
#define TAKE(phrase, ...) take(phrase, WORDS(__VA_ARGS__))
static bool take(Phrase *phrase, Strings words)
{
    bool found = *phrase->at && strings_contain(words, *phrase->at);
    phrase->at += found;
    return found;
}

/* -1 unless the next word is a number up to `most`. */
static int take_number(Phrase *phrase, int most)
{
    guint64 number = 0;
    if (!*phrase->at || !g_ascii_string_to_unsigned(*phrase->at, 10, 0, (guint64)most, &number, NULL))
        return -1;
    phrase->at++;
    return (int)number;
}

static bool take_conjunction(Phrase *phrase)
{
    bool comma = TAKE(phrase, ",");
    return TAKE(phrase, "and", "&") || comma;
}

/* "9", "9am", "06:30", "6:30 pm" or "noon", in minutes since midnight; else -1. */
static int take_time(Phrase *phrase)
{
    if (TAKE(phrase, "midnight"))
        return 0;
    if (TAKE(phrase, "noon"))
        return 12 * 60;
    int hour = take_number(phrase, 23);
    int minute = TAKE(phrase, ":") ? take_number(phrase, 59) : 0;
    bool afternoon = TAKE(phrase, "pm");
    bool of_twelve = afternoon || TAKE(phrase, "am");
    if (hour < 0 || minute < 0 || (of_twelve && (hour < 1 || hour > 12)))
        return -1;
    return (of_twelve ? hour % 12 + (afternoon ? 12 : 0) : hour) * 60 + minute;
}

static char *list_of(uint32_t set)
{
    GString *list = g_string_new(NULL);
    for (int value = 0; value < 32; value++)
        if ((set >> value) & 1)
            text_item(list, ",", "%d", value);
    return g_string_free(list, FALSE);
}

/* Cron's first two fields, for "at 9am and 5pm". Without that it is midnight. */
static char *take_times(Phrase *phrase, GError **error)
{
    if (!TAKE(phrase, "at"))
        return g_strdup("0 0");
    uint32_t hours = 0;
    int minute = -1;
    do {
        int time = take_time(phrase);
        if (time < 0) {
            fail(error, PROBLEM_SCHEDULE_INVALID, "`at` is not followed by a time of day");
            problem_hint(*error, "Write it as 06:30, 18:00, 9am or noon.");
            return NULL;
        }
        if (minute >= 0 && minute != time % 60) {
            fail(error, PROBLEM_SCHEDULE_INVALID,
                 "its times are not the same number of minutes past the hour");
            problem_hint(*error, "Cron needs them to be, as in \"daily at 06:30 and 18:30\".");
            return NULL;
        }
        minute = time % 60;
        hours |= 1U << (time / 60);
    } while (take_conjunction(phrase));
    g_autofree char *list = list_of(hours);
    return g_strdup_printf("%d %s", minute, list);
}

/* "monday", "mondays", "mon", "thurs"; else -1. */
static int take_weekday(Phrase *phrase)
{
    for (int day = 0; *phrase->at && strlen(*phrase->at) >= 3 && WEEKDAYS[day]; day++) {
        g_autofree char *plural = g_strconcat(WEEKDAYS[day], "s", NULL);
        if (g_str_has_prefix(plural, *phrase->at)) {
            phrase->at++;
            return day;
        }
    }
    return -1;
}

static char *take_weekdays(Phrase *phrase)
{
    if (TAKE(phrase, "weekday", "weekdays"))
        return g_strdup("1-5");
    if (TAKE(phrase, "weekend", "weekends"))
        return g_strdup("0,6");
    uint32_t days = 0;
    do {
        int day = take_weekday(phrase);
        if (day < 0)
            return NULL;
        int last = TAKE(phrase, "to", "through", "-") ? take_weekday(phrase) : day;
        if (last < 0)
            return NULL;
        for (days |= 1U << last; day != last; day = (day + 1) % 7)
            days |= 1U << day;
    } while (take_conjunction(phrase));
    return list_of(days);
}

/* "on the 15th"; without that it is the first. */
static int take_day_of_month(Phrase *phrase)
{
    if (!TAKE(phrase, "on"))
        return 1;
    TAKE(phrase, "the", "day");
    int day = take_number(phrase, 31);
    TAKE(phrase, "st", "nd", "rd", "th");
    return day;
}

/* Cron's last three fields. */
static char *take_dates(Phrase *phrase)
{
    if (TAKE(phrase, "day", "daily"))
        return g_strdup("* * *");
    if (TAKE(phrase, "year", "yearly", "annually"))
        return g_strdup("1 1 *");
    if (TAKE(phrase, "month", "monthly")) {
        int day = take_day_of_month(phrase);
        return day > 0 ? g_strdup_printf("%d * *", day) : NULL;
    }
    bool weekly = TAKE(phrase, "week", "weekly");
    g_autofree char *weekdays = TAKE(phrase, "on") || !weekly ? take_weekdays(phrase) : g_strdup("0");
    return weekdays ? g_strconcat("* * ", weekdays, NULL) : NULL;
}

/* Cron starts each hour and day afresh, so any other interval would be uneven. */
static char *interval_fields(int minutes, int past_the_hour, GError **error)
{
    if (minutes == 1)
        return g_strdup("* * * * *");
    if (minutes > 1 && minutes < 60 && 60 % minutes == 0)
        return g_strdup_printf("*/%d * * * *", minutes);
    if (minutes == 60 || minutes == 24 * 60)
        return g_strdup_printf("%d %s * * *", past_the_hour, minutes == 60 ? "*" : "0");
    if (minutes > 0 && minutes % 60 == 0 && 24 * 60 % minutes == 0)
        return g_strdup_printf("%d */%d * * *", past_the_hour, minutes / 60);
    fail(error, PROBLEM_SCHEDULE_INVALID, "its interval does not divide an hour or a day evenly");
    problem_hint(*error,
                 "Choose 1, 2, 3, 4, 5, 6, 10, 12, 15, 20 or 30 minutes, or 1, 2, 3, 4, 6, 8 or 12 hours.");
    return NULL;
}

/* NULL without an error for words that make no sense. */
static char *take_schedule(Phrase *phrase, GError **error)
{
    int count = TAKE(phrase, "every", "each") ? take_number(phrase, 100000) : -1;
    count = count < 0 ? 1 : count;
    if (TAKE(phrase, "minute", "minutes", "min", "mins", "m"))
        return interval_fields(count, 0, error);
    if (TAKE(phrase, "hour", "hours", "hourly", "h")) {
        int minute = !TAKE(phrase, "at") ? 0 : TAKE(phrase, ":") ? take_number(phrase, 59) : -1;
        return minute < 0 ? NULL : interval_fields(count * 60, minute, error);
    }
    if (TAKE(phrase, "second", "seconds", "sec", "secs", "s")) {
        fail(error, PROBLEM_SCHEDULE_INVALID, "schedules count whole minutes");
        problem_hint(*error, "The most frequent one is \"every minute\".");
        return NULL;
    }
    if (count > 1 && TAKE(phrase, "days", "weeks", "months")) {
        fail(error, PROBLEM_SCHEDULE_INVALID, "an interval can be a day at most");
        problem_hint(*error, "Name the days: \"weekly\", \"every monday and thursday\", or cron such as "
                             "\"0 0 1,15 * *\".");
        return NULL;
    }
    g_autofree char *dates = count == 1 ? take_dates(phrase) : NULL;
    g_autofree char *times = dates ? take_times(phrase, error) : NULL;
    return times ? g_strconcat(times, " ", dates, NULL) : NULL;
}

/* Numbers, runs of letters, and single signs: "9am" is two words. */
static GStrv split_words(const char *text)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    while (*(text += strspn(text, " "))) {
        size_t length = MAX(1, MAX(strspn(text, G_CSET_DIGITS), strspn(text, G_CSET_a_2_z)));
        g_autofree char *word = g_strndup(text, length);
        g_strv_builder_add(words, word);
        text += length;
    }
    return g_strv_builder_end(words);
}

/* Only a misspelt word is corrected, since a schedule that merely looks alike fires at other times. */
static void fail_at(const Phrase *phrase, GError **error)
{
    const char *word = *phrase->at;
    if (word && g_str_is_ascii(word))
        fail(error, PROBLEM_SCHEDULE_INVALID, "it is neither cron nor words that croft knows, from `%s` on",
             word);
    else
        fail(error, PROBLEM_SCHEDULE_INVALID, "it is neither cron nor words that croft knows");
    if (!word || strlen(word) < 4 || strings_contain(VOCABULARY, word) || strings_contain(WEEKDAYS, word))
        return;
    problem_suggest(*error, word, suggest(word, WEEKDAYS) ? WEEKDAYS : VOCABULARY);
}

/* Cron's nicknames are words with an @ in front. */
static char *words_to_fields(const char *text, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text + (*text == '@'), -1);
    g_auto(GStrv) words = split_words(g_str_equal(lower, "midnight") ? "daily" : lower);
    Phrase phrase = {STRINGS(words)};
    g_autofree char *fields = take_schedule(&phrase, error);
    if (fields && !*phrase.at)
        return g_steal_pointer(&fields);
    if (!*error)
        fail_at(&phrase, error);
    return NULL;
}

static char *with_single_spaces(const char *text)
{
    g_auto(GStrv) words = g_strsplit_set(text, " \t\r\n", -1);
    GString *joined = g_string_new(NULL);
    FOR_EACH_STRING (word, words)
        if (*word)
            text_item(joined, " ", "%s", word);
    return g_string_free(joined, FALSE);
}

/* "15 minutes" and "06:30" start as cron does, and are not meant as cron. */
static bool looks_like_cron(const char *text)
{
    return g_regex_match_simple("^[\\d*][\\d*,/-]*($| [^a-z])", text, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

Schedule *schedule_parse(const char *text, GError **error)
{
    if (strlen(text) > LONGEST_TEXT_BYTES) {
        fail(error, PROBLEM_SCHEDULE_INVALID, "the schedule is longer than %d bytes", LONGEST_TEXT_BYTES);
        return NULL;
    }
    g_autofree char *plain = with_single_spaces(text);
    g_autoptr(Schedule) schedule = g_new0(Schedule, 1);
    schedule->text = g_strdup(text);
    schedule->fields = looks_like_cron(plain) ? g_strdup(plain) : words_to_fields(plain, error);
    if (schedule->fields && cron_parse(&schedule->cron, schedule->fields, error))
        return g_steal_pointer(&schedule);
    problem_reword(*error, "\"%s\" is not a schedule: %s", plain, (*error)->message);
    return NULL;
}

void schedule_free(Schedule *schedule)
{
    g_free(schedule->text);
    g_free(schedule->fields);
    g_free(schedule);
}
