#include "api/schedule.h"

#include "api/agenda.h"
#include "base/clock.h"
#include "base/duration.h"
#include "base/file.h"
#include "base/units.h"
#include "schedule/alerts.h"
#include "schedule/crontab.h"
#include "schedule/heartbeat.h"

bool api_schedules_are_on(const ProjectAddress *address)
{
    g_autoptr(ScheduleSwitch) setting = schedule_switch_at(address);
    return schedule_switch_state(setting, clock_now_us()) == SCHEDULES_ON;
}

/* Where the project was before it moved. The line of a project that this one is a copy of is not ours. */
static const char *former_root(const ScheduleSwitch *setting)
{
    g_autofree char *config =
        setting->job_root ? g_build_filename(setting->job_root, "croft.json", NULL) : NULL;
    return config && !file_exists(config) ? setting->job_root : NULL;
}

/* The switch may not know of a line: .croft/ was removed, or croft was killed just after writing it. So the
 * crontab is looked at all the same, and only one that cannot be reached is let be. */
static bool remove_job(const Project *project, ScheduleSwitch *setting, GError **error)
{
    if (!crontab_remove(project, former_root(setting), error) &&
        (setting->job_root || !problem_is(*error, PROBLEM_CRONTAB_FAILED)))
        return false;
    g_clear_error(error);
    g_clear_pointer(&setting->job_root, g_free);
    return true;
}

static bool turn_on(const Project *project, ScheduleSwitch *setting, bool os_job, int64_t now_us,
                    GError **error)
{
    if (!project->config->schedules) {
        fail(error, PROBLEM_USAGE_ERROR, "the environment `%s` has no schedules",
             project->config->environment);
        return problem_hint(*error,
                            "To give it those of the assets, add \"schedules\": true to it in croft.json.");
    }
    if (os_job ? !crontab_install(project, former_root(setting), error)
               : setting->job_root && !remove_job(project, setting, error))
        return false;
    if (schedule_switch_state(setting, now_us) != SCHEDULES_ON)
        *setting = (ScheduleSwitch){.on = true, .since_us = now_us, .job_root = setting->job_root};
    string_set(&setting->job_root, os_job ? project->root : NULL);
    return true;
}

static bool set_pause(ScheduleSwitch *setting, const char *duration, int64_t now_us, GError **error)
{
    int64_t length_ms = 0;
    if (duration && (!duration_parse(duration, &length_ms) || length_ms == 0)) {
        fail(error, PROBLEM_USAGE_ERROR, "--for takes a length of time, not `%s`", duration);
        return problem_hint(*error, "Write a number and a unit: 30m, 2h, \"3 days\".");
    }
    setting->paused_until_us = duration ? now_us + length_ms * 1000 : PAUSED_FOR_GOOD;
    return true;
}

static bool change(const Project *project, const ScheduleRequest *request, int64_t now_us, GError **error)
{
    g_autofree char *lock_path = project_state_path(project, "locks/schedule");
    g_autoptr(Lock) lock = lock_wait(lock_path, &project->policy, "another `croft schedule`", error);
    if (!lock)
        return false;
    g_autoptr(ScheduleSwitch) setting = schedule_switch_load(project);
    if (request->action == SCHEDULE_TURN_ON)
        turn_on(project, setting, !request->no_os_job, now_us, error);
    else if (request->action == SCHEDULE_PAUSE)
        set_pause(setting, request->duration, now_us, error);
    else if (remove_job(project, setting, error))
        *setting = (ScheduleSwitch){0};
    return !*error && schedule_switch_save(setting, project, error);
}

static void warn_of_shell_secret(Operation *op, const char *name, GStrv *warned)
{
    if (!name || secrets_in_file(op->project->secrets, name) || strings_contain(STRINGS(*warned), name))
        return;
    strings_add(warned, name);
    problem_hint(problems_add(op->problems, SEVERITY_WARNING, PROBLEM_SECRET_MISSING,
                              "%s is not in .env, and cron passes on none of your shell's variables", name),
                 "Save it with `croft secrets set %s`.", name);
}

static void warn_of_shell_secrets(Operation *op, const Agenda *agenda)
{
    g_auto(GStrv) warned = NULL;
    FOR_EACH (const AgendaEntry, entry, agenda->entries)
        FOR_EACH_STRING (name, entry->scheduled ? entry->node->asset->secrets : NULL)
            warn_of_shell_secret(op, name, &warned);
    warn_of_shell_secret(op, config_webhook_secret(op->project->config), &warned);
}

static void report(Operation *op, const Agenda *agenda, ScheduleResult *result)
{
    const char *timezone = op->project->config->timezone;
    json_t *assets = json_array();
    FOR_EACH (AgendaEntry, entry, agenda->entries) {
        const Asset *asset = entry->node->asset;
        if (entry->held)
            agenda_entry_warn_held(entry, op->problems);
        if (!asset->schedule)
            continue;
        g_ptr_array_add(result->entries, entry);
        json_array_append_new(assets, json_pack("{s:o, s:o, s:o, s:b}", "asset", json_text(asset->name),
                                                "text", json_text(asset->schedule->text), "next",
                                                time_to_json(entry->next_us, timezone), "held", entry->held));
    }
    int64_t until_us = result->setting->paused_until_us;
    bool ends = result->state == SCHEDULES_PAUSED && until_us != PAUSED_FOR_GOOD;
    operation_set(op, "state", json_string(schedule_state_name(result->state)));
    operation_set(op, "osJob", json_boolean(result->setting->job_root));
    operation_set(op, "pausedUntil", time_to_json(ends ? until_us : 0, timezone));
    operation_set(op, "lastTickAt", time_to_json(result->last_tick_us, timezone));
    operation_set(op, "assets", assets);
}

static void suggest_next(Operation *op, const ScheduleRequest *request, const ScheduleResult *result)
{
    if (!result->entries->len)
        operation_next(op, "see how to give an ingest a schedule", "croft docs schedules");
    else if (result->state == SCHEDULES_PAUSED ||
             (result->state == SCHEDULES_OFF && request->action == SCHEDULE_SHOW))
        operation_next(op, "have them run", "croft schedule on%s",
                       result->setting->on && !result->setting->job_root ? " --no-os-job" : "");
    else if (request->no_os_job)
        operation_next(op, "it runs what is due", "croft serve");
}

const ScheduleResult *api_schedule(Operation *op, const ScheduleRequest *request, GError **error)
{
    Project *project = operation_project(op, PROJECT_TO_READ, error);
    int64_t now_us = clock_now_us();
    if (!project || (request->action != SCHEDULE_SHOW && !change(project, request, now_us, error)))
        return NULL;
    ScheduleSwitch *setting = OPERATION_OWN(op, schedule_switch_load(project), schedule_switch_free);
    ScheduleResult *result = OPERATION_RESULT(op, ScheduleResult);
    *result = (ScheduleResult){schedule_switch_state(setting, now_us), setting, heartbeat_last_us(project),
                               OPERATION_OWN(op, g_ptr_array_new(), g_ptr_array_unref)};
    const ProjectSnapshot *snapshot = snapshot_to_read(op, error);
    if (!snapshot) {
        problem_effect(*error, "Schedules are %s.", schedule_state_name(result->state));
        return NULL;
    }
    const Agenda *agenda = agenda_read(op, &snapshot->facts, setting, now_us, NULL);
    report(op, agenda, result);
    if (setting->job_root)
        warn_of_shell_secrets(op, agenda);
    heartbeat_warn(project, setting, now_us, op->problems);
    alerts_warn_undelivered(project, op->problems);
    suggest_next(op, request, result);
    return result;
}
