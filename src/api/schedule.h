/* `schedule`: turn a project's schedules on or off, pause them, or show them. */
#pragma once

#include "api/operation.h"
#include "schedule/agenda.h"

typedef enum {
    SCHEDULE_SHOW,
    SCHEDULE_TURN_ON, /* which also ends a pause */
    SCHEDULE_TURN_OFF,
    SCHEDULE_PAUSE,
} ScheduleAction;

typedef struct {
    ScheduleAction action;
    bool no_os_job;       /* turning on: leave it to `serve` to run what is due */
    const char *duration; /* of a pause, as typed; NULL for no end */
} ScheduleRequest;

typedef struct {
    ScheduleState state;
    const ScheduleSwitch *setting;
    int64_t last_tick_us; /* 0 if there has been none */
    GPtrArray *entries;   /* of AgendaEntry: the assets that have a schedule */
} ScheduleResult;

/* Every action ends by showing how things stand. */
const ScheduleResult *api_schedule(Operation *op, const ScheduleRequest *request, GError **error);

/* Whether they are on, and not paused, in the project at `root`. It reads one small file. */
bool api_schedules_are_on(const ProjectAddress *address);
