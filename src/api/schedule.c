#include "api/schedule.h"

#include "base/clock.h"
#include "schedule/switch.h"

bool api_schedules_are_on(const char *root)
{
    g_autoptr(ScheduleSwitch) setting = schedule_switch_load(root);
    return schedule_switch_state(setting, clock_now_us()) == SCHEDULES_ON;
}
