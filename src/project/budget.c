#include "project/budget.h"

#include <math.h>

static const char *const PERIODS[] = {"run", "day", "month", NULL};

const char *period_name(Period period)
{
    return PERIODS[period];
}

static double option_amount(const Options *options, const char *path, double otherwise)
{
    const json_t *value = option_get(options, path);
    if (json_is_number(value) && json_number_value(value) >= 0)
        return json_number_value(value);
    if (value)
        option_mismatch(options, path, "a number of dollars, 0 or more");
    return otherwise;
}

static double option_cap(const Options *options, const char *path)
{
    return option_get(options, path) ? (double)option_count(options, path, 0, G_MAXINT64, 0) : INFINITY;
}

/* Whether the option is an object with one of `amounts`, and nothing but those and `more`. */
static bool is_stated(const Options *options, const char *name, Strings amounts, const char *more,
                      const char *example)
{
    const json_t *value = option_get(options, name);
    bool any = false;
    FOR_EACH_STRING (amount, amounts)
        any |= json_object_get(value, amount) != NULL;
    guint known_problems = options->asset->problems->len;
    if (json_is_object(value) && !json_object_get(value, "$other"))
        option_check_keys(options, name, WORDS(amounts[0], amounts[1], amounts[2], more));
    if (value && !any && options->asset->problems->len == known_problems)
        option_mismatch(options, name, example);
    return any;
}

Price price_read(const Options *options)
{
    if (!is_stated(options, "price", WORDS("input", "output", "request"), NULL,
                   "dollars for a million tokens, as in { input: 0.15, output: 0.6 }"))
        return (Price){0};
    return (Price){true, option_amount(options, "price.input", 0), option_amount(options, "price.output", 0),
                   option_amount(options, "price.request", 0)};
}

Budget budget_read(const Options *options, const Price *price)
{
    Budget budget = {.most = {INFINITY, INFINITY, INFINITY}};
    if (!is_stated(options, "budget", WORDS("requests", "tokens", "dollars"), "per",
                   "a cap such as { dollars: 5, per: \"day\" }"))
        return budget;
    int period = option_choice(options, "budget.per", PERIODS);
    budget = (Budget){
        true,
        {option_cap(options, "budget.requests"), option_cap(options, "budget.tokens"),
         option_amount(options, "budget.dollars", INFINITY)},
        period < 0 ? PERIOD_RUN : (Period)period,
    };
    bool priced = price->input > 0 || price->output > 0 || price->request > 0;
    if (isfinite(budget.most.dollars) && !priced && !asset_is_broken(options->asset))
        problem_hint(
            option_problem(options, "budget.dollars",
                           "the budget is in dollars, but the transform has no `price`"),
            "Add the provider's prices for a million tokens: `price: { input: 0.15, output: 0.6 }`.");
    return budget;
}

int64_t period_start_us(Period period, const char *timezone, int64_t time_us, int later)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(timezone);
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(time_us / G_USEC_PER_SEC);
    g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
    GDate date = {0};
    g_date_set_dmy(&date, period == PERIOD_DAY ? g_date_time_get_day_of_month(local) : 1,
                   g_date_time_get_month(local), g_date_time_get_year(local));
    (period == PERIOD_DAY ? g_date_add_days : g_date_add_months)(&date, later);
    g_autoptr(GDateTime) start = g_date_time_new(zone, g_date_get_year(&date), g_date_get_month(&date),
                                                 g_date_get_day(&date), 0, 0, 0);
    return g_date_time_to_unix(start) * G_USEC_PER_SEC;
}
