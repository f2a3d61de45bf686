#include "schedule/switch.h"

#include "base/fault.h"
#include "base/file.h"

#define SWITCH_FILE "schedule.json"

ScheduleSwitch *schedule_switch_load(const Project *project)
{
    return schedule_switch_at(&(ProjectAddress){project->root, project->config->environment});
}

ScheduleSwitch *schedule_switch_at(const ProjectAddress *address)
{
    g_autofree char *state = project_state_folder(address->environment);
    g_autofree char *path = g_build_filename(address->folder, state, SWITCH_FILE, NULL);
    g_autoptr(json_t) json = json_load_file(path, 0, NULL);
    ScheduleSwitch *self = g_new(ScheduleSwitch, 1);
    *self = (ScheduleSwitch){json_get_bool(json, "on"), json_get_int(json, "sinceUs"),
                             json_get_int(json, "pausedUntilUs"),
                             g_uri_unescape_string(json_get_text(json, "jobRoot"), NULL)};
    return self;
}

bool schedule_switch_save(const ScheduleSwitch *self, const Project *project, GError **error)
{
    g_autofree char *path = project_state_path(project, SWITCH_FILE);
    g_autofree char *job_root = self->job_root ? g_uri_escape_string(self->job_root, "/ ", TRUE) : NULL;
    g_autoptr(json_t) json =
        json_pack("{s:b, s:I, s:I, s:s*}", "on", self->on, "sinceUs", (json_int_t)self->since_us,
                  "pausedUntilUs", (json_int_t)self->paused_until_us, "jobRoot", job_root);
    g_autofree char *text = json_print(json);
    return fault_point("schedule.switch", error) && file_write(path, text, -1, 0666, error);
}

void schedule_switch_free(ScheduleSwitch *self)
{
    g_free(self->job_root);
    g_free(self);
}

ScheduleState schedule_switch_state(const ScheduleSwitch *self, int64_t now_us)
{
    return now_us < self->paused_until_us ? SCHEDULES_PAUSED : self->on ? SCHEDULES_ON : SCHEDULES_OFF;
}

int64_t schedule_switch_on_since_us(const ScheduleSwitch *self, int64_t now_us)
{
    int64_t since_us = MAX(self->since_us, self->paused_until_us);
    return since_us <= now_us ? since_us : 0;
}

const char *schedule_state_name(ScheduleState state)
{
    static const char *const names[] = {
        [SCHEDULES_OFF] = "off", [SCHEDULES_ON] = "on", [SCHEDULES_PAUSED] = "paused"};
    return names[state];
}
