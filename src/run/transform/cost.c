/* The ledger's note is {requestsPerRow, tokensPerRequest}. Under `reuse` it also has `answersPerRow`, which
 * counts identical requests once, and the `fingerprint` of the code with the time `since` which it has been
 * the only one to send any. */
#include "run/transform/cost.h"

#include "base/words.h"
#include "project/code_asset.h"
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

/* The step's rows cannot have had more different answers than are kept. */
static void note_reuse(const Step *step, int64_t input_rows, json_t *usage)
{
    g_autoptr(json_t) earlier = ledger_get(step->project->ledger, NOTE_USAGE, step->asset->name);
    int64_t started_us = g_get_real_time() - (g_get_monotonic_time() - step->result.started_us);
    int64_t since_us = is_of_this_code(earlier, step) ? json_get_int(earlier, "since") : started_us;
    int64_t kept = reusable_answers(step, 0);
    double per_row = MIN(figure(usage, "requestsPerRow"), (double)kept / (double)input_rows);
    json_object_update_new(usage, json_pack("{s:f, s:s, s:I}", "answersPerRow", per_row, "fingerprint",
                                            step->asset->fingerprint, "since", (json_int_t)since_us));
}

/* A replayed request would have been sent for a row that had no saved answer, but it tells of no tokens. */
void transform_note_usage(const Step *step, int64_t input_rows)
{
    const Metrics *metrics = &step->result.metrics;
    double sent = (double)metrics->requests;
    if (input_rows <= 0 || metrics->requests == 0)
        return;
    g_autoptr(json_t) usage =
        json_pack("{s:f, s:f}", "requestsPerRow", (sent + (double)metrics->replayed) / (double)input_rows,
                  "tokensPerRequest", (double)(metrics->tokens_in + metrics->tokens_out) / sent);
    if (step->asset->code->reuse_ms > 0)
        note_reuse(step, input_rows, usage);
    ledger_put(step->project->ledger, NOTE_USAGE, step->asset->name, usage);
}

/* A rebuild's impact counts the stored rows, so only its estimate ties a token to the rows that it pays for.
 * Without figures, it is reckoned at one request for each call of the code. A rebuild by the code that
 * bought the kept answers asks for those again; of any other run, that is not known until the code runs. */
static void estimate(const Step *step, int64_t input_rows, Impact *impact)
{
    g_autoptr(json_t) usage = ledger_get(step->project->ledger, NOTE_USAGE, step->asset->name);
    bool reuses =
        step->asset->code->reuse_ms > 0 && !step->run->options.fresh && figure(usage, "answersPerRow") > 0;
    double requests = figure(usage, reuses ? "answersPerRow" : "requestsPerRow") * (double)input_rows;
    if (reuses && step->restart && is_of_this_code(usage, step))
        requests = fmax(0, requests - (double)reusable_answers(step, json_get_int(usage, "since")));
    if (!usage && step->restart_needs_consent)
        requests = ceil((double)input_rows / (double)MAX(step->asset->code->batch, 1));
    impact->estimated_requests = llround(requests);
    impact->estimated_tokens = llround(requests * figure(usage, "tokensPerRequest"));
}

static void append_cost(GString *summary, const Step *step, int64_t input_rows, const Impact *impact)
{
    g_autofree char *rows = count_of(input_rows, "input row");
    g_string_append_printf(summary, "makes requests for %s", rows);
    if (input_rows > step->asset->code->confirm_above) {
        g_autofree char *limit = count_text(step->asset->code->confirm_above);
        g_string_append_printf(summary, ", more than its confirmAbove of %s", limit);
    }
    g_autofree char *requests = count_of(impact->estimated_requests, "request");
    g_autofree char *tokens = count_of(impact->estimated_tokens, "token");
    int64_t kept = step->run->options.fresh ? 0 : reusable_answers(step, 0);
    g_autofree char *answers = count_of(kept, "answer");
    if (impact->estimated_requests > 0)
        g_string_append_printf(summary, ": expect %s %s", kept > 0 ? "up to about" : "about", requests);
    if (impact->estimated_tokens > 0)
        g_string_append_printf(summary, " and %s", tokens);
    if (kept > 0)
        g_string_append_printf(summary, "; `reuse` has kept %s, and a request that has one is not sent",
                               answers);
}

bool transform_seek_consent(Step *step, int64_t input_rows, GError **error)
{
    const Asset *asset = step->asset;
    bool large = asset->incremental && asset->requests && input_rows > asset->code->confirm_above;
    bool rebuilds = step->restart_needs_consent;
    if (!large && !rebuilds)
        return true;

    Impact impact = {
        .asset = asset->name,
        .action = rebuilds ? "rebuild" : "reprocess",
        .rows = rebuilds ? step->state->rows : input_rows,
    };
    g_autoptr(GString) summary = g_string_new(NULL);
    g_autofree char *stored = count_of(step->state->rows, "row");
    if (rebuilds && !asset->incremental && !step->run->options.rebuild)
        g_string_printf(
            summary, "%s is no longer incremental: its %s go to the trash, and this run and every later one ",
            asset->name, stored);
    else if (rebuilds)
        g_string_printf(summary, "rebuilding %s moves its %s to the trash%s", asset->name, stored,
                        asset->requests ? ", and " : "");
    else
        g_string_printf(summary, "this run of %s ", asset->name);
    if (asset->requests) {
        estimate(step, input_rows, &impact);
        append_cost(summary, step, input_rows, &impact);
    }
    impact.summary = summary->str;
    return step_ask(step, &impact, large ? PROBLEM_LARGE_REPROCESS : PROBLEM_CONFIRMATION_REQUIRED, error);
}
