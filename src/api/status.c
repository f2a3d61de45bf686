#include "api/status.h"

#include "base/clock.h"
#include "schedule/alerts.h"
#include "schedule/heartbeat.h"

static void suggest_next(Operation *op, const GPtrArray *statuses)
{
    const AssetStatus *broken = NULL, *failed = NULL, *with_failed_rows = NULL, *stale = NULL, *asking = NULL;
    FOR_EACH (const AssetStatus, status, statuses) {
        if (!status->node || status->state == ASSET_STATE_RUNNING)
            continue;
        if (asset_is_broken(status->node->asset))
            broken = status;
        else if (status->step_failed)
            failed = failed ? failed : status;
        else if (asset_status_question(status))
            asking = asking ? asking : status;
        else if (!status->failure && asset_status_is_stale(status))
            stale = status;
        if (asset_status_failed_rows(status))
            with_failed_rows = status;
    }
    if (broken)
        operation_next(op, "see all that is wrong with the files", "croft validate");
    if (failed)
        operation_next(op, "see how it failed", "croft logs %s", failed->name);
    if (with_failed_rows)
        operation_next(op, "see the rows that failed", "croft logs %s --failed", with_failed_rows->name);
    if (asking)
        operation_next(op, "be asked again", "croft run %s", asking->name);
    if (stale)
        operation_next(op, "bring the tables up to date", "croft run");
    if (!statuses->len)
        operation_next(op, "start with an ingest of files", "croft new file NAME");
}

static ScheduleState check_schedules(Operation *op)
{
    g_autoptr(ScheduleSwitch) setting = schedule_switch_load(op->project);
    int64_t now_us = clock_now_us();
    heartbeat_warn(op->project, setting, now_us, op->problems);
    alerts_warn_undelivered(op->project, op->problems);
    return schedule_switch_state(setting, now_us);
}

const StatusResult *api_status(Operation *op, const StatusRequest *request, GError **error)
{
    GPtrArray *statuses = asset_statuses_select(op, &request->selectors, error);
    if (!statuses)
        return NULL;
    StatusResult *result = OPERATION_RESULT(op, StatusResult);
    *result = (StatusResult){statuses, true, check_schedules(op)};
    json_t *assets = json_array();
    FOR_EACH (const AssetStatus, status, result->assets) {
        result->healthy &= asset_status_is_healthy(status);
        problems_copy(op->problems, status->problems);
        if (op->wants_data)
            json_array_append_new(assets, asset_status_to_json(status, op->project->config->timezone));
    }
    operation_set(op, "healthy", json_boolean(result->healthy));
    operation_set(op, "schedules", json_string(schedule_state_name(result->schedules)));
    operation_set(op, "assets", assets);
    if (!result->healthy && request->check)
        op->exit = EXIT_FAILED;
    suggest_next(op, result->assets);
    return result;
}
