/* The history of runs, a part at a time. A run's number is given as typed. */
#pragma once

#include "api/operation.h"

/* Sets `runs` to a page of them, newest first, from `newest` or with NULL the last. In place of its steps
 * each has `counts`: {ok, failed, skipped}, and the first few `assets`. `older` is where the next page
 * starts, or null. */
bool api_runs(Operation *op, const char *newest, GError **error);

/* Fills `data` with one run and the steps of it that have ended. */
bool api_run_steps(Operation *op, const char *run, GError **error);

/* Sets `steps` to an asset's last ones that were neither skipped nor a preview's, newest first. */
bool api_asset_steps(Operation *op, const char *asset, GError **error);
