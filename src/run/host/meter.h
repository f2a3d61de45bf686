/* Counts what a transform's step spends, and holds it to the run's caps and the asset's budget.
 *
 * Under any cap the worker asks before each request, which is then in the record before it leaves. Tokens are
 * known only from the answer, so they, and their dollars, can pass a cap by the calls in flight. */
#pragma once

#include "run/step.h"

typedef struct Meter Meter;

/* Fails if a cap could not be kept. */
Meter *meter_open(Step *step, GError **error);
void meter_close(Meter *meter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Meter, meter_close)

/* Adds `capped` and `tokenCap` to Limits, of runtime/net/throttle.ts. */
void meter_describe(Meter *meter, json_t *limits);

/* Counts one more request, or fails with BUDGET_SPENT. */
bool meter_grant(Meter *meter, GError **error);

/* Takes in the worker's messages of these types. A count that cannot be written fails the next grant. */
void meter_usage(Meter *meter, const json_t *message);
void meter_call(Meter *meter, json_t *message);

/* The rest needs no meter. */

/* Whether the asset's budget depends on a record of spending that was lost. */
bool budget_count_is_lost(const Step *step);
bool budget_accept_loss(const Step *step, GError **error);

/* Whether a request of the asset has ever succeeded, as far as is known. */
bool transform_was_answered(const Step *step);

/* Sets TableState.metered. */
void note_metered(const Step *step, TableState *state);

/* {today, month, total}; NULL for an asset that neither makes requests nor has made any. */
json_t *transform_describe_spend(const Project *project, const Asset *asset);
