#include "schedule/heartbeat.h"

#include "base/units.h"
#include "schedule/crontab.h"

#define BEAT_NOTE "tick"
#define REST_NOTE "rest"
#define SILENT_AFTER_US (3 * G_TIME_SPAN_MINUTE)

int64_t heartbeat_last_us(Project *project)
{
    g_autoptr(json_t) beat = ledger_get(project->ledger, NOTE_SCHEDULER, BEAT_NOTE);
    return json_integer_value(beat);
}

bool heartbeat_beat(Project *project, const char *basis, int64_t now_us)
{
    g_autoptr(json_t) beat = json_integer(now_us);
    ledger_put(project->ledger, NOTE_SCHEDULER, BEAT_NOTE, beat);
    g_autoptr(json_t) rest = ledger_get(project->ledger, NOTE_SCHEDULER, REST_NOTE);
    return g_strcmp0(json_get_text(rest, "basis"), basis) == 0 && json_get_int(rest, "fromUs") <= now_us &&
           now_us < json_get_int(rest, "untilUs");
}

void heartbeat_rest_until(Project *project, const char *basis, int64_t now_us, int64_t until_us)
{
    g_autoptr(json_t) rest = json_pack("{s:s, s:I, s:I}", "basis", basis, "fromUs", (json_int_t)now_us,
                                       "untilUs", (json_int_t)until_us);
    ledger_put(project->ledger, NOTE_SCHEDULER, REST_NOTE, rest);
}

void heartbeat_warn(Project *project, const ScheduleSwitch *setting, int64_t now_us, Problems *warnings)
{
    if (schedule_switch_state(setting, now_us) != SCHEDULES_ON)
        return;
    if (setting->job_root && !g_str_equal(setting->job_root, project->root)) {
        problem_hint(problems_add(warnings, SEVERITY_WARNING, PROBLEM_SCHEDULE_NOT_TICKING,
                                  "schedules are on, but the crontab runs them in %s, where this project was",
                                  setting->job_root),
                     "Run `croft schedule on` here.");
        return;
    }
    int64_t since_us = MAX(heartbeat_last_us(project), schedule_switch_on_since_us(setting, now_us));
    if (now_us - since_us < SILENT_AFTER_US)
        return;
    g_autofree char *since = time_text(since_us, project->config->timezone);
    Problem *problem = problems_add(warnings, SEVERITY_WARNING, PROBLEM_SCHEDULE_NOT_TICKING,
                                    "schedules are on, but nothing has run them%s%s",
                                    since_us ? " since " : "", since_us ? since : "");
    g_autofree char *state = project_state_folder(project->config->environment);
    if (setting->job_root)
        problem_hint(problem,
                     "See that the cron service runs, and what %s/" TICK_LOG
                     " says. `croft schedule on` writes the crontab's line anew.",
                     state);
    else
        problem_hint(problem, "Start `croft serve`, or have the crontab do it with `croft schedule on`.");
}
