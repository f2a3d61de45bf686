/* The ledger's note is {requestsPerRow, tokensPerRequest, outputPerRequest}, with the `fingerprint` of the
 * code and the time `since` which it has been the only one to send any. Under `reuse` it also has
 * `answersPerRow`, which counts identical requests once. */
#include "run/transform/cost.h"

#include "base/words.h"
#include "project/code_asset.h"
#include "run/host/meter.h"
#include "run/host/responses.h"

#include <math.h>

static double figure(const json_t *usage, const char *name)
{
    return json_number_value(json_object_get(usage, name));
}

static bool is_of_this_code(const json_t *usage, const Step *step)
{
    return g_strcmp0(json_get_text(usage, "fingerprint"), step->asset->fingerprint) == 0;
}

/* The answers that `reuse` offers this step, of those saved since a time. */
static int64_t reusable_answers(const Step *step, int64_t since_us)
{
    int64_t reuse_ms = step->asset->code->reuse_ms;
    int64_t oldest_us = g_get_real_time() - reuse_ms * 1000;
    return reuse_ms > 0 ? responses_count(step, MAX(since_us, oldest_us)) : 0;
}

/* A replayed request would have been sent for a row that had no saved answer, but it tells of no tokens.
 * Those of a job that was waited for come with its last request, and stand for all of them. */
void transform_note_usage(const InputSnapshot *snapshot, int64_t input_rows)
{
    const Step *step = snapshot->step;
    const Metrics *metrics = &step->result.metrics;
    double tokens = (double)(metrics->tokens_in + metrics->tokens_out);
    bool waited = snapshot->waits > 0 || inputs_resumed_count(snapshot) > 0;
    if (input_rows <= 0 || metrics->requests == 0 || (waited && tokens == 0))
        return;
    double requests = (double)(metrics->requests + metrics->replayed);
    double counted = waited ? requests : (double)metrics->requests;
    g_autoptr(json_t) earlier = ledger_get(step->project->ledger, NOTE_USAGE, step->asset->name);
    int64_t started_us = g_get_real_time() - (g_get_monotonic_time() - step->result.started_us);
    g_autoptr(json_t) usage =
        json_pack("{s:f, s:f, s:f, s:s, s:I}", "requestsPerRow", requests / (double)input_rows,
                  "tokensPerRequest", tokens / counted, "outputPerRequest",
                  (double)metrics->tokens_out / counted, "fingerprint", step->asset->fingerprint, "since",
                  (json_int_t)(is_of_this_code(earlier, step) ? json_get_int(earlier, "since") : started_us));
    /* The step's rows cannot have had more different answers than are kept. */
    if (step->asset->code->reuse_ms > 0)
        json_object_set_new(
            usage, "answersPerRow",
            json_real(fmin(requests, (double)reusable_answers(step, 0)) / (double)input_rows));
    ledger_put(step->project->ledger, NOTE_USAGE, step->asset->name, usage);
}

typedef struct {
    bool measured; /* else it is one request for each call of the code */
    Spend spend;
} Estimate;

/* The code that bought the answers which have not committed asks for those again, and a rebuild by it for all
 * that `reuse` has kept. Of other code, that is not known until it runs. */
static double replayed_requests(const Step *step, const json_t *usage, bool reuses)
{
    if (step->run->options.fresh || (usage && !is_of_this_code(usage, step)))
        return 0;
    int64_t since_us = json_get_int(usage, "since");
    return (double)(reuses && step->restart ? reusable_answers(step, since_us)
                                            : responses_count_uncommitted(step, since_us));
}

static Estimate estimate(const Step *step, int64_t input_rows)
{
    const CodeDefinition *code = step->asset->code;
    g_autoptr(json_t) usage = ledger_get(step->project->ledger, NOTE_USAGE, step->asset->name);
    bool reuses = code->reuse_ms > 0 && !step->run->options.fresh && figure(usage, "answersPerRow") > 0;
    double requests = usage ? figure(usage, reuses ? "answersPerRow" : "requestsPerRow") * (double)input_rows
                            : ceil((double)input_rows / (double)MAX(code->batch, 1));
    requests = fmax(0, requests - replayed_requests(step, usage, reuses));
    int64_t output = llround(requests * figure(usage, "outputPerRequest"));
    int64_t tokens = llround(requests * figure(usage, "tokensPerRequest"));
    return (Estimate){usage != NULL,
                      spend_of((Usage){llround(requests), tokens - output, output}, &code->price)};
}

/* The line for the asset, with the columns that the code has been seen to read. */
static char *watch_line(const InputSnapshot *snapshot)
{
    g_auto(GStrv) names = strings_copy(NULL);
    FOR_EACH (const NewRows, rows, snapshot->new_rows)
        FOR_EACH (const Column, column, rows->input->columns)
            if (strings_contain(STRINGS(rows->start->read), column->name) &&
                !columns_find(rows->key, column->name))
                strings_add(&names, column->name);
    g_autoptr(GString) list = g_string_new(NULL);
    FOR_EACH_STRING (name, names) {
        g_autoptr(json_t) text = json_text(name);
        g_autofree char *quoted = json_print(text);
        text_item(list, ", ", "%s", quoted);
    }
    return g_strdup_printf("watch: [%s]", list->str);
}

/* Returns the warning, or NULL if every row that comes has changed where the code looks. */
static const Problem *warn_of_needless(const InputSnapshot *snapshot)
{
    Step *step = snapshot->step;
    int64_t needless = 0;
    FOR_EACH (const NewRows, rows, snapshot->new_rows)
        needless += rows->needless;
    if (!needless)
        return NULL;
    g_autofree char *rows = count_of(needless, "row");
    g_autofree char *line = watch_line(snapshot);
    Problem *warning = problems_add(step->result.problems, SEVERITY_WARNING, PROBLEM_UNREAD_COLUMNS_CHANGED,
                                    "%s changed only in columns that the code has never read", rows);
    problem_hint(warning, "Add `%s` to %s, and such rows are not paid for again.", line, step->asset->file);
    problem_detail(warning, "rows", json_integer(needless));
    problem_attribute(warning, step->asset->name, step->asset->file);
    return warning;
}

json_t *transform_estimate(Step *step, GError **error)
{
    g_autoptr(InputSnapshot) snapshot = inputs_count(step, error);
    if (!snapshot)
        return NULL;
    warn_of_needless(snapshot);
    int64_t rows = inputs_row_count(snapshot) - inputs_resumed_count(snapshot);
    Estimate expected = estimate(step, rows);
    json_t *json = json_pack("{s:I}", "rows", (json_int_t)rows);
    json_object_update_new(json, spend_to_json(expected.spend, &step->asset->code->price));
    if (!expected.measured && rows > 0)
        json_object_update_new(json, json_pack("{s:n, s:n}", "tokens", "dollars"));
    return json;
}

/* A rebuild's impact counts the stored rows, so only its estimate ties a token to the rows that it pays for.
 */
static void append_cost(GString *summary, const Step *step, int64_t input_rows, bool large, Impact *impact)
{
    Estimate expected = estimate(step, input_rows);
    if (expected.measured || step->restart_needs_consent) {
        impact->estimated_requests = (int64_t)expected.spend.requests;
        impact->estimated_tokens = (int64_t)expected.spend.tokens;
        impact->estimated_dollars = expected.measured ? expected.spend.dollars : 0;
    }
    g_autofree char *rows = count_of(input_rows, "input row");
    g_autofree char *limit = count_text(step->asset->code->confirm_above);
    g_autofree char *requests = count_of(impact->estimated_requests, "request");
    g_autofree char *tokens = count_of(impact->estimated_tokens, "token");
    g_autofree char *dollars = dollars_text(impact->estimated_dollars);
    int64_t kept = step->run->options.fresh ? 0 : reusable_answers(step, 0);
    g_autofree char *answers = count_of(kept, "answer");
    g_string_append_printf(summary, "makes requests for %s", rows);
    if (large)
        g_string_append_printf(summary, ", more than its confirmAbove of %s", limit);
    if (impact->estimated_requests > 0)
        g_string_append_printf(summary, ": expect %s %s", kept > 0 ? "up to about" : "about", requests);
    if (impact->estimated_tokens > 0)
        g_string_append_printf(summary, " and %s", tokens);
    if (impact->estimated_dollars > 0)
        g_string_append_printf(summary, ", for %s", dollars);
    if (kept > 0)
        g_string_append_printf(summary, "; `reuse` has kept %s, and a request that has one is not sent",
                               answers);
}

static void append_subject(GString *summary, const Step *step)
{
    const Asset *asset = step->asset;
    g_autofree char *stored = count_of(step->state->rows, "row");
    if (!step->restart_needs_consent)
        g_string_printf(summary, "this run of %s ", asset->name);
    else if (!asset->incremental && !step->run->options.rebuild)
        g_string_printf(
            summary, "%s is no longer incremental: its %s go to the trash, and this run and every later one ",
            asset->name, stored);
    else
        g_string_printf(summary, "rebuilding %s moves its %s to the trash%s", asset->name, stored,
                        asset->requests ? ", and " : "");
}

bool transform_seek_consent(const InputSnapshot *snapshot, int64_t input_rows, GError **error)
{
    Step *step = snapshot->step;
    const Asset *asset = step->asset;
    const CodeDefinition *code = asset->code;
    const Problem *needless = warn_of_needless(snapshot);
    int64_t unpaid_rows = input_rows - inputs_resumed_count(snapshot);
    bool large = code_is_guarded(asset) && unpaid_rows > code->confirm_above;
    bool rebuilds = step->restart_needs_consent;
    bool lost =
        step->target->durable && (input_rows > 0 || !asset->incremental) && budget_count_is_lost(step);
    if (!large && !rebuilds && !lost)
        return true;

    Impact impact = {
        .asset = asset->name,
        .action = rebuilds ? "rebuild" : "reprocess",
        .rows = rebuilds ? step->state->rows : unpaid_rows,
    };
    g_autoptr(GString) summary = g_string_new(NULL);
    append_subject(summary, step);
    if (asset->requests)
        append_cost(summary, step, unpaid_rows, large, &impact);
    g_autofree char *line = needless ? watch_line(snapshot) : NULL;
    if (needless)
        g_string_append_printf(summary, "; %s, and `%s` would pass them over", needless->message, line);
    if (lost)
        g_string_append_printf(
            summary, "; the record of what it has spent this %s is lost, so its budget would count from zero",
            period_name(code->budget.per));
    impact.summary = summary->str;
    if (step_ask(step, &impact, large ? PROBLEM_LARGE_REPROCESS : PROBLEM_CONFIRMATION_REQUIRED, error))
        return !lost || budget_accept_loss(step, error);
    if (needless && problem_is(*error, PROBLEM_LARGE_REPROCESS)) {
        g_autofree char *otherwise = g_strdup(problem_fields(*error)->hint);
        problem_hint(*error, "%s Otherwise: %s", problem_fields(needless)->hint, otherwise);
        g_ptr_array_remove(step->result.problems, (gpointer)needless);
    }
    return false;
}
