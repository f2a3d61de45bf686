/* `status`: every asset, with its rows, its last run, and whether it is stale and why. */
#pragma once

#include "api/asset_status.h"

typedef struct {
    bool check; /* the exit is EXIT_FAILED unless all is healthy */
    Selectors selectors;
} StatusRequest;

typedef struct {
    GPtrArray *assets; /* as asset_statuses_new gives them */
    bool healthy;
    ScheduleState schedules;
} StatusResult;

const StatusResult *api_status(Operation *op, const StatusRequest *request, GError **error);
