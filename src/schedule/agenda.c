#include "schedule/agenda.h"

#include "base/duration.h"
#include "base/units.h"

#define MISSED_AFTER_US (10 * G_TIME_SPAN_MINUTE)

/* A step that lies further ahead than this was timed by a wrong clock, and must not stall the schedule. */
#define CLOCK_SLACK_US G_TIME_SPAN_DAY

/* Rows that are due are tried so often while their step fails for a reason that may pass. */
#define OUTAGE_PAUSE_US G_TIME_SPAN_HOUR

typedef struct {
    const AgendaFacts *given;
    Agenda *agenda;
} AgendaBuilder;

static void entry_free(gpointer data)
{
    AgendaEntry *entry = data;
    attempt_free(entry->attempt);
    g_clear_error(&entry->overdue);
    g_free(entry);
}

static const AgendaEntry *entry_of(const Agenda *agenda, const Node *node)
{
    return agenda->entries->pdata[node->index];
}

/* Every comparison with the clock goes through here, and so the agenda knows how long it holds. */
static bool has_come(const AgendaBuilder *builder, int64_t time_us)
{
    if (time_us > builder->given->now_us)
        builder->agenda->next_event_us = MIN(builder->agenda->next_event_us, time_us);
    return time_us <= builder->given->now_us;
}

/* 0 for a time that cannot be believed. */
static int64_t believed_us(const AgendaBuilder *builder, int64_t time_us)
{
    return time_us > builder->given->now_us + CLOCK_SLACK_US ? 0 : time_us;
}

static int64_t firing_after_us(const AgendaBuilder *builder, const AgendaEntry *entry, int64_t time_us)
{
    return cron_next_us(&entry->node->asset->schedule->cron, builder->given->zone, time_us);
}

static bool is_stale(const AgendaBuilder *builder, const AgendaEntry *entry)
{
    g_autoptr(Verdict) verdict = verdict_new(builder->given->facts, entry->node->asset);
    return verdict->action != ACTION_SKIP;
}

/* A problem is over once the table has been written in some other way, or nothing is left to run. */
static const Problem *lasting_problem(const AgendaBuilder *builder, const AgendaEntry *entry)
{
    const Problem *problem = entry->attempt->problem;
    if (!problem || (!asset_has_sources(entry->node->asset) && !is_stale(builder, entry)))
        return NULL;
    bool written_since = entry->table && entry->table->success_us > entry->attempt->built_us;
    return written_since && !problem_is(problem, PROBLEM_INTERRUPTED) ? NULL : problem;
}

/* Whether its file no longer shows what it follows. */
static bool has_lost_its_schedule(const AgendaEntry *entry)
{
    const Asset *asset = entry->node->asset;
    return !entry->node->scheduled && entry->attempt->scheduled &&
           (asset->unloaded || asset_is_broken(asset));
}

static bool bars_readers(const AgendaEntry *entry)
{
    if (entry->due == DUE_TO_RUN)
        return false;
    if (!entry->table || entry->table->tamper == TAMPER_DROPPED)
        return true;
    return entry->scheduled && (entry->held || entry->running || entry->problem || entry->blocker);
}

/* Returns whether something that it needs is about to run. */
static bool look_upstream(const AgendaBuilder *builder, AgendaEntry *entry)
{
    bool follows = false;
    FOR_EACH (const Node, node, entry->node->needs) {
        const AgendaEntry *needed = entry_of(builder->agenda, node);
        int64_t ended_us = needed->attempt->unattended ? believed_us(builder, needed->attempt->ended_us) : 0;
        entry->fed_us = MAX(entry->fed_us, MAX(needed->fed_us, ended_us));
        entry->pending |= needed->pending;
        follows |= needed->due == DUE_TO_RUN;
        if (!entry->blocker && bars_readers(needed))
            entry->blocker = node;
    }
    return follows;
}

/* For a transform that has rows which time brings again. */
static bool has_rows_due(const AgendaBuilder *builder, const AgendaEntry *entry, int64_t started_us)
{
    int64_t due_us = rows_due_us(entry->node->asset, entry->table);
    if (due_us && entry->problem && due_us <= started_us)
        due_us = problem_may_pass(entry->problem) ? started_us + OUTAGE_PAUSE_US : 0;
    return due_us && has_come(builder, due_us);
}

/* Rows that are due need no schedule upstream, and neither do the readers that they leave stale. */
static bool follows_due_rows(const AgendaBuilder *builder, const AgendaEntry *entry)
{
    FOR_EACH (const Node, node, entry->node->needs) {
        const AgendaEntry *needed = entry_of(builder->agenda, node);
        if (needed->scheduled && !node->scheduled && !has_lost_its_schedule(needed))
            return true;
    }
    return rows_due_us(entry->node->asset, entry->table) != 0;
}

/* A reader that a run did not get to, because it was killed or something stood in the way, is still due. */
static bool is_due(const AgendaBuilder *builder, AgendaEntry *entry, bool follows)
{
    const Attempt *attempt = entry->attempt;
    int64_t started_us = believed_us(builder, attempt->started_us);
    if (entry->node->asset->schedule) {
        entry->next_us = firing_after_us(builder, entry, builder->given->now_us);
        entry->fired = !started_us || has_come(builder, firing_after_us(builder, entry, started_us));
    }
    entry->retry = !entry->fired && !entry->running && entry->problem && attempt->retry_us &&
                   has_come(builder, attempt->retry_us);
    return entry->fired || entry->retry || follows || has_rows_due(builder, entry, started_us) ||
           (entry->fed_us > started_us && is_stale(builder, entry)) ||
           (has_lost_its_schedule(entry) && (entry->held || !entry->problem));
}

static Problem *overdue_new(AgendaEntry *entry, char *message)
{
    g_autofree char *text = message;
    const Asset *asset = entry->node->asset;
    fail(&entry->overdue, PROBLEM_OVERDUE, "%s", text);
    problem_fields(entry->overdue)->severity = SEVERITY_WARNING;
    problem_attribute(entry->overdue, asset->name, asset->file);
    return entry->overdue;
}

static void judge_age(const AgendaBuilder *builder, AgendaEntry *entry)
{
    const Asset *asset = entry->node->asset;
    int64_t changed_us = entry->attempt->changed_us;
    if (!entry->table || !asset->max_age_ms || !has_come(builder, changed_us + asset->max_age_ms * 1000 + 1))
        return;
    g_autofree char *since = time_text(changed_us, builder->given->facts->timezone);
    g_autofree char *age = duration_spell(asset->max_age_ms);
    Problem *problem =
        overdue_new(entry, g_strdup_printf("no row of `%s` has changed since %s, and its maxAge is %s",
                                           asset->name, since, age));
    problem_hint(
        problem,
        "See whether the source has gone quiet, and what `croft status` says of the assets above it. "
        "If such a pause is normal, raise `maxAge`.");
}

/* The first firing that it has not followed; 0 if there is none. One that came while it ran does not count.
 */
static int64_t first_missed_us(const AgendaBuilder *builder, const AgendaEntry *entry)
{
    const AgendaFacts *given = builder->given;
    if (schedule_switch_state(given->setting, given->now_us) != SCHEDULES_ON || entry->running)
        return 0;
    int64_t since_us = schedule_switch_on_since_us(given->setting, given->now_us);
    int64_t ended_us = believed_us(builder, entry->attempt->ended_us);
    if (entry->node->asset->schedule && ended_us)
        return firing_after_us(builder, entry, MAX(ended_us, since_us));
    return entry->held && entry->attempt->held_us ? MAX(entry->attempt->held_us, since_us) : 0;
}

static void judge_firings(const AgendaBuilder *builder, AgendaEntry *entry)
{
    int64_t missed_us = entry->overdue ? 0 : first_missed_us(builder, entry);
    if (!missed_us || !has_come(builder, missed_us + MISSED_AFTER_US))
        return;
    const char *name = entry->node->asset->name;
    g_autofree char *time = time_text(missed_us, builder->given->facts->timezone);
    Problem *problem = overdue_new(entry, g_strdup_printf("`%s` was due at %s, and has not run%s", name, time,
                                                          entry->held ? " because it is held" : ""));
    if (entry->held)
        problem_hint(problem, "A person must run new or edited code once: `croft run %s`.", name);
    else
        problem_hint(problem,
                     "`croft schedule` shows whether schedules are being run. `croft run %s` fetches it now.",
                     name);
}

static bool has_run_for_long(const AgendaBuilder *builder, const AgendaEntry *entry)
{
    const Attempt *attempt = entry->attempt;
    return attempt->unattended && problem_is(attempt->problem, PROBLEM_INTERRUPTED) &&
           has_come(builder, attempt->started_us + MISSED_AFTER_US);
}

static AgendaEntry *entry_new(const AgendaBuilder *builder, const Node *node)
{
    const AgendaFacts *given = builder->given;
    const Asset *asset = node->asset;
    AgendaEntry *entry = g_new0(AgendaEntry, 1);
    entry->node = node;
    entry->table = states_made(given->facts->states, asset->name);
    entry->attempt = attempt_from_json(json_object_get(given->attempts, asset->name), entry->table);
    entry->scheduled = node->scheduled || has_lost_its_schedule(entry) || follows_due_rows(builder, entry);
    entry->running = given->running[node->index];
    if (entry->scheduled) {
        entry->held = !attempt_approves(entry->attempt, asset, entry->table);
        entry->problem = lasting_problem(builder, entry);
        if (is_due(builder, entry, look_upstream(builder, entry)))
            entry->due = entry->running   ? DUE_BUT_TAKEN
                         : entry->held    ? DUE_BUT_HELD
                         : entry->blocker ? DUE_BUT_BLOCKED
                                          : DUE_TO_RUN;
    }
    entry->pending |= entry->due == DUE_TO_RUN || (entry->running && !has_run_for_long(builder, entry));
    judge_age(builder, entry);
    judge_firings(builder, entry);
    return entry;
}

Agenda *agenda_new(const AgendaFacts *given)
{
    Agenda *agenda = g_new(Agenda, 1);
    *agenda = (Agenda){g_ptr_array_new_with_free_func(entry_free), G_MAXINT64};
    FOR_EACH (const Node, node, given->facts->graph->nodes)
        g_ptr_array_add(agenda->entries, entry_new(&(AgendaBuilder){given, agenda}, node));
    return agenda;
}

void agenda_free(Agenda *agenda)
{
    g_ptr_array_unref(agenda->entries);
    g_free(agenda);
}

Plan *agenda_plan(const Agenda *agenda)
{
    Plan *plan = plan_new_empty();
    FOR_EACH (const AgendaEntry, entry, agenda->entries) {
        bool fetch = asset_has_sources(entry->node->asset) && (entry->fired || entry->retry);
        PlanItem item = {
            .node = entry->node,
            .fetch = !fetch         ? NULL
                     : entry->fired ? "its schedule fired"
                                    : "tried again",
            .due = {entry->retry, entry->attempt->started_us, entry->attempt->tries},
        };
        if (entry->due == DUE_TO_RUN)
            g_ptr_array_add(plan->items, g_memdup2(&item, sizeof item));
    }
    return plan;
}

bool agenda_entry_is_failing(const AgendaEntry *entry)
{
    const Attempt *attempt = entry->attempt;
    bool killed_for_good = problem_is(entry->problem, PROBLEM_INTERRUPTED) &&
                           attempt->failures > MAX(entry->node->asset->retries, DEFAULT_RETRIES);
    return entry->problem && !entry->running && !attempt_needs_person(attempt) &&
           (attempt->failing || killed_for_good);
}

const Problem *agenda_entry_question(const AgendaEntry *entry)
{
    return attempt_needs_person(entry->attempt) ? entry->problem : NULL;
}

void agenda_entry_warn_held(const AgendaEntry *entry, Problems *problems)
{
    const Asset *asset = entry->node->asset;
    Problem *problem =
        problems_add(problems, SEVERITY_WARNING, PROBLEM_SCHEDULE_HELD, "`%s` is held: %s", asset->name,
                     asset_is_broken(asset) ? "its file has errors"
                     : (entry->table && !entry->table->unapproved) || entry->attempt->definition
                         ? "it was edited since a person last ran it"
                         : "no person has run it yet");
    problem_effect(problem, "Schedules pass over it, and over what reads it.");
    if (asset_is_broken(asset))
        problem_hint(problem, "Mend what `croft validate %s` shows, then `croft run %s`.", asset->name,
                     asset->name);
    else
        problem_hint(problem, "Run it once yourself: `croft run %s`, or `croft preview %s`.", asset->name,
                     asset->name);
    problem_attribute(problem, asset->name, asset->file);
}

char *agenda_skip_reason(const Agenda *agenda, const AgendaEntry *entry)
{
    if (entry->due != DUE_BUT_BLOCKED)
        return g_strdup(entry->due == DUE_BUT_HELD ? "held until a person has run it" : TAKEN_REASON);
    const AgendaEntry *needed = entry_of(agenda, entry->blocker);
    return g_strdup_printf("needs %s, which %s", entry->blocker->asset->name,
                           needed->running                 ? "is running"
                           : needed->held                  ? "is held"
                           : agenda_entry_question(needed) ? "waits for a person"
                           : needed->problem               ? "failed"
                           : needed->blocker               ? "cannot run"
                                                           : "is not built");
}
