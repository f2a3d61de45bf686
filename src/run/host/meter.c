#include "run/host/meter.h"

#include "base/clock.h"
#include "base/units.h"
#include "base/words.h"
#include "project/code_asset.h"

#include <math.h>

/* Sums of prices are off by far less. */
#define DOLLAR_SLACK 1e-9

struct Meter {
    Step *step;
    const Price *price;
    const Budget *budget;
    Spend run_caps;
    bool capped;
    SpendRecord *record; /* NULL until it is needed, and if it cannot be had */
    Problem *unrecorded; /* why a count could not be written */
    Spend spent;         /* by this step */
};

static char *record_folder(const Project *project, const Asset *asset)
{
    return project_asset_path(project, ASSET_PATH_SPEND, asset->name);
}

static SpendRecord *open_record(const Step *step, GError **error)
{
    g_autofree char *folder = record_folder(step->project, step->asset);
    return spend_record_open(folder, step->state->metered, error);
}

static bool spans_runs(const Budget *budget)
{
    return budget->stated && budget->per != PERIOD_RUN;
}

static int64_t budget_period_us(const Step *step, int later)
{
    return period_start_us(step->asset->code->budget.per, step->project->config->timezone, clock_now_us(),
                           later);
}

static bool is_lost(const Step *step, SpendRecord *record)
{
    return spend_lost_us(record) >= budget_period_us(step, 0);
}

bool budget_count_is_lost(const Step *step)
{
    g_autoptr(GError) met_again_by_meter_open = NULL;
    g_autoptr(SpendRecord) record =
        spans_runs(&step->asset->code->budget) ? open_record(step, &met_again_by_meter_open) : NULL;
    return record && is_lost(step, record);
}

bool budget_accept_loss(const Step *step, GError **error)
{
    g_autoptr(SpendRecord) record = open_record(step, error);
    return record && spend_accept_loss(record, error);
}

static bool refuse_lost(const Step *step, GError **error)
{
    fail(error, PROBLEM_BUDGET_SPENT, "the record of what `%s` has spent this %s is lost", step->asset->name,
         period_name(step->asset->code->budget.per));
    return problem_hint(*error, "`croft run %s` asks whether to count from zero.", step->asset->name);
}

static bool require_price(const Meter *meter, GError **error)
{
    const Asset *asset = meter->step->asset;
    if (!isfinite(meter->run_caps.dollars) || meter->price->stated || !asset->requests)
        return true;
    fail(error, PROBLEM_USAGE_ERROR, "--max-dollars cannot cap `%s`, which has no `price`", asset->name);
    return problem_hint(*error, "Add the provider's prices for a million tokens, as in "
                                "`price: { input: 0.15, output: 0.6 }`, or use --max-requests.");
}

Meter *meter_open(Step *step, GError **error)
{
    const RunOptions *options = &step->run->options;
    const CodeDefinition *code = step->asset->code;
    g_autoptr(Meter) meter = g_new(Meter, 1);
    *meter = (Meter){
        step,
        &code->price,
        &code->budget,
        {options->max_requests >= 0 ? (double)options->max_requests : INFINITY,
         options->max_tokens.given ? options->max_tokens.most : INFINITY,
         options->max_dollars.given ? options->max_dollars.most : INFINITY},
        .capped = options->max_requests >= 0 || options->max_tokens.given || options->max_dollars.given ||
                  code->budget.stated,
    };
    if (spans_runs(meter->budget) && !(meter->record = open_record(step, error)))
        return NULL;
    bool ready = require_price(meter, error) &&
                 (!meter->record || !is_lost(step, meter->record) || refuse_lost(step, error));
    return ready ? g_steal_pointer(&meter) : NULL;
}

void meter_close(Meter *meter)
{
    g_clear_pointer(&meter->record, spend_record_close);
    g_clear_error(&meter->unrecorded);
    g_free(meter);
}

static SpendRecord *record_of(Meter *meter)
{
    if (!meter->record && !meter->unrecorded)
        meter->record = open_record(meter->step, &meter->unrecorded);
    return meter->record;
}

static bool rests_on_tokens(const Meter *meter, Spend caps)
{
    return isfinite(caps.tokens) ||
           (isfinite(caps.dollars) && (meter->price->input > 0 || meter->price->output > 0));
}

void meter_describe(Meter *meter, json_t *limits)
{
    json_object_set_new(limits, "capped", json_boolean(meter->capped));
    const char *name = rests_on_tokens(meter, meter->budget->most) ? "the budget"
                       : !rests_on_tokens(meter, meter->run_caps)  ? NULL
                       : isfinite(meter->run_caps.tokens)          ? "--max-tokens"
                                                                   : "--max-dollars";
    Spend ever = {0};
    g_autoptr(GError) unknown = NULL;
    if (name && meter->step->asset->requests && record_of(meter))
        spend_since(meter->record, 0, meter->price, &ever, &unknown);
    if (name)
        json_object_set_new(limits, "tokenCap",
                            json_pack("{s:s, s:b}", "name", name, "everCounted", ever.tokens > 0));
}

static void add(Spend *total, Spend more)
{
    *total =
        (Spend){total->requests + more.requests, total->tokens + more.tokens, total->dollars + more.dollars};
}

/* Fails if a cap leaves no room for another request. `detail` names the problem's detail for each cap. */
static bool check_room(const Meter *meter, Spend spent, Spend caps, const char *whose, Strings detail,
                       GError **error)
{
    int which = spent.requests >= caps.requests ? 0
                : spent.tokens >= caps.tokens   ? 1
                : spent.dollars + MAX(meter->price->request, 2 * DOLLAR_SLACK) > caps.dollars + DOLLAR_SLACK
                    ? 2
                    : -1;
    if (which < 0)
        return true;
    int64_t count = which == 2 ? 0 : (int64_t)(which ? caps.tokens : caps.requests);
    g_autofree char *cap =
        which == 2 ? dollars_text(caps.dollars) : count_of(count, which ? "token" : "request");
    fail(error, PROBLEM_BUDGET_SPENT, "%s of %s", whose, cap);
    return problem_detail(*error, detail[which],
                          which == 2 ? dollars_to_json(caps.dollars) : json_integer(count));
}

static bool check_budget(const Meter *meter, Spend spent, GError **error)
{
    const Step *step = meter->step;
    g_autofree char *whose = g_strdup_printf("`%s` has spent its budget", step->asset->name);
    if (check_room(meter, spent, meter->budget->most, whose, WORDS("requests", "tokens", "dollars"), error))
        return true;
    const char *period = period_name(meter->budget->per);
    problem_reword(*error, "%s for this %s", (*error)->message, period);
    problem_detail(*error, "per", json_string(period));
    problem_at(*error, step->asset->file, code_option_line(step->asset, "budget"), 0);
    if (!spans_runs(meter->budget))
        return problem_hint(*error,
                            "The next run goes on from here. Raising `budget` is a person's decision.");
    int64_t renews_us = budget_period_us(step, 1);
    g_autofree char *renews = firing_text(renews_us, step->project->config->timezone);
    problem_detail(*error, "renewsAt", time_to_json(renews_us, step->project->config->timezone));
    return problem_hint(*error, "A run from %s goes on from here. Raising `budget` is a person's decision.",
                        renews);
}

static void record_usage(Meter *meter, Usage usage)
{
    if (record_of(meter) && !meter->unrecorded)
        spend_add(meter->record, usage, meter->price, &meter->unrecorded);
}

/* Another process may be spending the same budget, in a preview or a run. */
static bool draw_on_budget(Meter *meter, Usage request, GError **error)
{
    if (!spans_runs(meter->budget)) {
        if (!check_budget(meter, meter->spent, error))
            return false;
        record_usage(meter, request);
        return true;
    }
    if (meter->unrecorded) {
        *error = g_error_copy(meter->unrecorded);
        return false;
    }
    if (!spend_lock(meter->record, error))
        return false;
    Spend spent = {0};
    bool drawn = spend_since(meter->record, budget_period_us(meter->step, 0), meter->price, &spent, error) &&
                 check_budget(meter, spent, error) && spend_add(meter->record, request, meter->price, error);
    return spend_unlock(meter->record, drawn ? error : NULL) && drawn;
}

bool meter_grant(Meter *meter, GError **error)
{
    RunContext *run = meter->step->run;
    Usage request = {.requests = 1};
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&run->spending);
    if (!check_room(meter, run->spent, meter->run_caps, "the run has reached its cap",
                    WORDS("maxRequests", "maxTokens", "maxDollars"), error) ||
        !draw_on_budget(meter, request, error))
        return false;
    add(&run->spent, spend_of(request, meter->price));
    add(&meter->spent, spend_of(request, meter->price));
    return true;
}

void meter_usage(Meter *meter, const json_t *message)
{
    Usage usage = {meter->capped ? 0 : json_get_int(message, "requests"), json_get_int(message, "tokensIn"),
                   json_get_int(message, "tokensOut")};
    if (!usage.requests && !usage.tokens_in && !usage.tokens_out)
        return;
    record_usage(meter, usage);
    add(&meter->spent, spend_of(usage, meter->price));
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&meter->step->run->spending);
    add(&meter->step->run->spent, spend_of(usage, meter->price));
}

void meter_call(Meter *meter, json_t *message)
{
    g_autoptr(json_t) call = secrets_redact_json(meter->step->project->secrets, message);
    json_object_del(call, "type");
    json_object_set_new(call, "atUs", json_integer(clock_now_us() - json_get_int(call, "durationMs") * 1000));
    if (record_of(meter))
        spend_log_call(meter->record, call);
}

/* A table from before there was a record has rows to show for it. */
bool transform_was_answered(const Step *step)
{
    g_autofree char *folder = record_folder(step->project, step->asset);
    g_autoptr(SpendRecord) record = step->asset->requests ? spend_record_find(folder) : NULL;
    return step->state->rows > 0 || (record && spend_was_answered(record));
}

void note_metered(const Step *step, TableState *state)
{
    g_autofree char *folder = record_folder(step->project, step->asset);
    state->metered = state->metered || spend_record_exists(folder);
}

json_t *transform_describe_spend(const Project *project, const Asset *asset)
{
    g_autofree char *folder = record_folder(project, asset);
    g_autoptr(SpendRecord) record = spend_record_find(folder);
    if (!record && !asset->requests)
        return NULL;
    json_t *periods = json_object();
    int64_t now_us = clock_now_us();
    const char *timezone = project->config->timezone;
    const int64_t starts_us[] = {period_start_us(PERIOD_DAY, timezone, now_us, 0),
                                 period_start_us(PERIOD_MONTH, timezone, now_us, 0), 0};
    for (size_t i = 0; i < G_N_ELEMENTS(starts_us); i++) {
        Spend spend = {0};
        g_autoptr(GError) unknown = NULL;
        if (record)
            spend_since(record, starts_us[i], &asset->code->price, &spend, &unknown);
        json_object_set_new(periods, WORDS("today", "month", "total")[i],
                            spend_to_json(spend, &asset->code->price));
    }
    return periods;
}
