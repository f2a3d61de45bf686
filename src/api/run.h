/* `run`: fetch the ingests and update what is stale, or say what that would do. */
#pragma once

#include "api/snapshot.h"
#include "plan/plan.h"
#include "plan/selectors.h"
#include "run/step.h"

typedef struct {
    Selectors selectors;
    bool upstream, only, no_wait;
    RunOptions options;
    const char *command; /* as the history is to show it */
    Strings remaining;   /* when a confirmed run goes on: the only assets left to do. Otherwise NULL */
} RunRequest;

typedef struct {
    int64_t id;
    GPtrArray *steps; /* of StepResult, in the order of the graph */
    bool paused;      /* for `--due`: the schedules are */
} RunResult;

/* A step that fails is in the result, and its problem among the operation's. */
const RunResult *api_run(Operation *op, const RunRequest *request, GError **error);

/* Returns [{asset, action, reason}]. Changes nothing, and waits for nobody. */
const json_t *api_dry_run(Operation *op, const RunRequest *request, GError **error);

/* The request that a token stores. It lives as long as the operation and `json`. */
RunRequest run_request_from_json(Operation *op, const json_t *json);

/* The second halves of api_run and api_dry_run, for an operation that has made its own plan and has set
 * `steps` to an empty list. */
const RunResult *run_carry_out(Operation *op, const RunRequest *request, const ProjectSnapshot *snapshot,
                               const Plan *plan);
void run_forecast(Operation *op, const ProjectSnapshot *snapshot, const Plan *plan,
                  const RunOptions *options);
json_t *forecast_step_to_json(const Asset *asset, Action action, const char *reason);
