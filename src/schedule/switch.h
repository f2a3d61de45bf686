/* Whether a project's schedules are on: .croft/schedule.json. */
#pragma once

#include "project/project.h"

typedef enum {
    SCHEDULES_OFF,
    SCHEDULES_ON,
    SCHEDULES_PAUSED,
} ScheduleState;

#define PAUSED_FOR_GOOD G_MAXINT64

typedef struct {
    bool on;
    int64_t since_us;        /* when they were turned on */
    int64_t paused_until_us; /* 0 if they have not been paused since */
    char *job_root;          /* the project's path in the crontab's line; NULL when there is no line */
} ScheduleSwitch;

/* A file that is missing or damaged says "off". */
ScheduleSwitch *schedule_switch_load(const Project *project);

/* The same with no project open, for an address whose folder is the root. */
ScheduleSwitch *schedule_switch_at(const ProjectAddress *address);

bool schedule_switch_save(const ScheduleSwitch *self, const Project *project, GError **error);
void schedule_switch_free(ScheduleSwitch *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScheduleSwitch, schedule_switch_free)

ScheduleState schedule_switch_state(const ScheduleSwitch *self, int64_t now_us);

/* Since when schedules that are on have been so without a pause; 0 if the clock has gone back past that. */
int64_t schedule_switch_on_since_us(const ScheduleSwitch *self, int64_t now_us);

/* "on", "off" or "paused". */
const char *schedule_state_name(ScheduleState state);
