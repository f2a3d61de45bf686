/* `run --due`: run what the schedules call for, with nobody to ask, and send the alerts. */
#pragma once

#include "api/run.h"

/* Of the request, only the caps among its options, `no_wait` and `command` may be set. The result has no id
 * when nothing was tried; the history then has no trace of it. */
const RunResult *api_run_due(Operation *op, const RunRequest *request, GError **error);

/* As api_dry_run. */
const json_t *api_dry_run_due(Operation *op, const RunRequest *request, GError **error);
