#include "api/schedule.h"
#include "base/units.h"
#include "cli/invocation.h"
#include "cli/terminal/grid.h"

/* In the order of ScheduleAction. */
#define ACTIONS WORDS("status", "on", "off", "pause")

static void draw_state(const Invocation *call, const ScheduleResult *result)
{
    const ScheduleSwitch *setting = result->setting;
    page_add(call->out, STYLE_PLAIN, "Schedules are ");
    page_add(call->out, result->state == SCHEDULES_ON ? STYLE_GOOD : STYLE_WARNING, "%s",
             schedule_state_name(result->state));
    if (result->state == SCHEDULES_ON) {
        page_add(call->out, STYLE_PLAIN, ": %s",
                 setting->job_root ? "your crontab runs what is due each minute"
                                   : "`croft serve` runs what is due");
    } else if (result->state == SCHEDULES_PAUSED && setting->paused_until_us != PAUSED_FOR_GOOD) {
        g_autofree char *until = time_text(setting->paused_until_us, call->timezone);
        page_add(call->out, STYLE_PLAIN, " until %s", until);
    }
    page_line(call->out, STYLE_PLAIN, ".");
    g_autofree char *last = time_text(result->last_tick_us, call->timezone);
    if (result->last_tick_us && result->state != SCHEDULES_OFF)
        page_line(call->out, STYLE_FAINT, "Last looked at %s.", last);
}

static void draw_entries(const Invocation *call, const GPtrArray *entries)
{
    page_newline(call->out);
    g_autoptr(Grid) grid = grid_new(call->out, GRID_PLAIN, 0);
    g_autofree char *next_heading = g_strdup_printf("next (%s)", call->timezone);
    FOR_EACH_STRING (heading, WORDS("asset", "schedule", next_heading, ""))
        grid_column(grid, heading, NULL, ALIGN_LEFT);
    FOR_EACH (const AgendaEntry, entry, entries) {
        g_autofree char *next = firing_text(entry->next_us, call->timezone);
        grid_cell(grid, STYLE_STRONG, "%s", entry->node->asset->name);
        grid_cell(grid, STYLE_PLAIN, "%s", entry->node->asset->schedule->text);
        grid_cell(grid, STYLE_PLAIN, "%s", next);
        grid_cell(grid, STYLE_WARNING, "%s",
                  entry->held                ? "held"
                  : entry->due == DUE_TO_RUN ? "due now"
                                             : "");
    }
    grid_draw(grid);
}

static bool require_fit(const Invocation *call, const char *option, const char *action, GError **error)
{
    if (!invocation_flag(call, option) || g_strcmp0(call->arguments[0], action) == 0)
        return true;
    fail(error, PROBLEM_USAGE_ERROR, "--%s goes only with `croft schedule %s`", option, action);
    return problem_hint(*error, "Leave it out.");
}

static bool schedule(Invocation *call, GError **error)
{
    if (!require_fit(call, "no-os-job", "on", error) || !require_fit(call, "for", "pause", error))
        return false;
    ScheduleRequest request = {
        .action =
            call->arguments[0] ? (ScheduleAction)strings_index(ACTIONS, call->arguments[0]) : SCHEDULE_SHOW,
        .no_os_job = invocation_flag(call, "no-os-job"),
        .duration = invocation_text(call, "for"),
    };
    const ScheduleResult *result = api_schedule(call->op, &request, error);
    if (!result)
        return false;
    draw_state(call, result);
    if (result->entries->len)
        draw_entries(call, result->entries);
    else
        page_line(call->out, STYLE_PLAIN, "No ingest has a `schedule` yet.");
    return true;
}

const Command command_schedule = {
    .name = "schedule",
    .summary = "have ingests fetched by themselves, or show when they will be",
    .about =
        "`on` adds one line to your crontab, which runs `croft run --due` each minute, and `off` removes it. "
        "`pause` leaves the line, and nothing runs until `on`. `status`, the default, lists the next firings.",
    .arguments = ARGUMENTS({"ACTION", WORD_CHOICE, ACTIONS, .optional = true}),
    .options =
        OPTIONS({"no-os-job", .help = "with on: leave the crontab alone, for `croft serve` runs what is due"},
                {"for", "DURATION", .help = "with pause: go on after this long"}),
    .examples = WORDS("croft schedule on", "croft schedule pause --for 2h", "croft schedule status"),
    .run = schedule,
};
