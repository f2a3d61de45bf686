/* The ledger's note is {requestsPerRow, tokensPerRequest}. */
#include "run/transform/cost.h"

#include "base/words.h"
#include "project/code_asset.h"

#include <math.h>

static double figure(const json_t *usage, const char *name)
{
    return json_number_value(json_object_get(usage, name));
}

/* A replayed request would have been sent for a row that had no saved answer, but it tells of no tokens. */
void transform_note_usage(const Step *step, int64_t input_rows)
{
    const Meters *meters = &step->meters;
    double sent = (double)meters->requests;
    if (input_rows <= 0 || meters->requests == 0)
        return;
    g_autoptr(json_t) usage =
        json_pack("{s:f, s:f}", "requestsPerRow", (sent + (double)meters->replayed) / (double)input_rows,
                  "tokensPerRequest", (double)(meters->tokens_in + meters->tokens_out) / sent);
    ledger_put(step->project->ledger, SHELF_USAGE, step->asset->name, usage);
}

/* A rebuild's impact counts the stored rows, so only its estimate ties a token to the rows that it pays for.
 * Without figures, it is reckoned at one request for each call of the code. */
static void estimate(const Step *step, int64_t input_rows, Impact *impact)
{
    g_autoptr(json_t) usage = ledger_get(step->project->ledger, SHELF_USAGE, step->asset->name);
    double requests = figure(usage, "requestsPerRow") * (double)input_rows;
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
    if (impact->estimated_requests > 0)
        g_string_append_printf(summary, ": expect about %s", requests);
    if (impact->estimated_tokens > 0)
        g_string_append_printf(summary, " and %s", tokens);
}

bool transform_seek_consent(Step *step, int64_t input_rows, GError **error)
{
    const Asset *asset = step->asset;
    bool large = asset->incremental && asset->requests && input_rows > asset->code->confirm_above;
    bool rebuilds = step->restart_needs_consent;
    if (step->run->flags.preview || (!large && !rebuilds))
        return true;

    Impact impact = {
        .asset = asset->name,
        .action = rebuilds ? "rebuild" : "reprocess",
        .rows = rebuilds ? step->state->rows : input_rows,
    };
    g_autoptr(GString) summary = g_string_new(NULL);
    g_autofree char *stored = count_of(step->state->rows, "row");
    if (rebuilds)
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
