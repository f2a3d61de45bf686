#include "run/step_result.h"

#include "project/code_asset.h"

bool step_succeeded(const StepResult *result)
{
    return result->status == STEP_OK || (result->idle && !problems_first_error(result->problems));
}

double step_dollars(const StepResult *result)
{
    const Metrics *metrics = &result->metrics;
    const Price *price = result->asset->kind == ASSET_TRANSFORM ? &result->asset->code->price : NULL;
    Usage usage = {metrics->requests, metrics->tokens_in, metrics->tokens_out};
    return price && price->stated ? spend_of(usage, price).dollars : -1;
}

json_t *step_to_json(const StepResult *result)
{
    const char *status = result->status == STEP_OK       ? "ok"
                         : result->status == STEP_FAILED ? "failed"
                                                         : "skipped";
    const WriteCounts *counts = &result->counts;
    const Metrics *metrics = &result->metrics;
    json_t *json = json_pack("{s:o, s:s, s:o, s:{s:I, s:I, s:I, s:I, s:I, s:I}, s:I}", //
                             "asset", json_text(result->asset->name),                  //
                             "status", status,                                         //
                             "reason", json_text(result->reason),                      //
                             "rows",                                                   //
                             "in", (json_int_t)metrics->rows_in,                       //
                             "added", (json_int_t)counts->added,                       //
                             "updated", (json_int_t)counts->updated,                   //
                             "unchanged", (json_int_t)counts->unchanged,               //
                             "deleted", (json_int_t)counts->deleted,                   //
                             "total", (json_int_t)result->rows,                        //
                             "durationMs", (json_int_t)result->duration_ms);
    if (result->computed && result->status == STEP_OK)
        json_object_set_new(json, "computed", json_string(result->computed));
    if (result->asset->requests || metrics->requests || metrics->replayed) {
        json_object_set_new(json, "requests", json_integer(metrics->requests));
        json_object_set_new(json, "replayed", json_integer(metrics->replayed));
    }
    if (metrics->tokens_in || metrics->tokens_out)
        json_object_set_new(json, "tokens",
                            json_pack("{s:I, s:I}", "input", (json_int_t)metrics->tokens_in, "output",
                                      (json_int_t)metrics->tokens_out));
    if (step_dollars(result) >= 0)
        json_object_set_new(json, "dollars", dollars_to_json(step_dollars(result)));
    if (result->waiting_rows)
        json_object_set_new(json, "waitingRows", json_integer(result->waiting_rows));
    return json;
}
