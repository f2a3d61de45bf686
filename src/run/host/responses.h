/* Counting saved responses, and clearing them away. The worker saves and serves them:
 * runtime/net/responses.sql describes the store. Nothing here fails, since a response that stays too long
 * costs only its space. */
#pragma once

#include "run/step.h"

/* What the worker needs to replay for this step, as ReplayOptions in runtime/net/replay.ts. First drops every
 * asset's responses that are past their time. */
json_t *responses_prepare(const Step *step);

/* How many of the asset's responses were saved at or after a time, in microseconds since 1970. */
int64_t responses_count(const Step *step, int64_t since_us);

/* The same of those whose rows have neither committed nor begun to wait. */
int64_t responses_count_uncommitted(const Step *step, int64_t since_us);

/* If the problem is INTERRUPTED and the step's answers are saved, has its hint say so. */
void responses_mention(const Step *step, Problem *problem);

/* Call when a transform's step has committed all that it had to do, with no worker running: lets go of the
 * saved responses that its rows used, in this process or an earlier one. Those of a rebuild that never
 * committed stay, unless this step has `rebuilt` the table. Does nothing unless the target is durable. */
void responses_release(Step *step, bool rebuilt);
