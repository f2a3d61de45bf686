#include "run/step_attempt.h"

#include "run/attempt.h"

static const TableState *built_table(const Step *step)
{
    return step->target->durable && (step->state->built || state_is_published(step->state)) ? step->state
                                                                                            : NULL;
}

bool step_is_approved(const Step *step)
{
    g_autoptr(Attempt) attempt = attempt_load(step->project->ledger, step->asset->name, built_table(step));
    return attempt_approves(attempt, step->asset, built_table(step));
}

bool step_claim_attempt(const Step *step, const PlanItem *item, GError **error)
{
    const Asset *asset = step->asset;
    g_autoptr(Attempt) attempt = attempt_load(step->project->ledger, asset->name, built_table(step));
    /* A reader that went well may be stale once more, and its step will see whether it is. */
    bool tried_since =
        attempt->started_us != item->due.last_started_us || attempt->tries != item->due.last_tries;
    if (tried_since && (item->fetch || attempt->problem))
        return false;
    if (attempt_defers_to_table(attempt, built_table(step)))
        attempt_approve(attempt, asset, true);
    attempt_begin_unattended(attempt, asset, item->due.retry);
    if (attempt_save(attempt, step->project, asset->name))
        return true;
    fail(error, PROBLEM_IO_ERROR, "cannot note in .croft/ledger.sqlite that `%s` is being tried",
         asset->name);
    problem_detail(*error, "transient", json_true());
    return problem_hint(*error, "Check that you may write .croft/, and that the disk has room.");
}

static void warn_still_held(const Step *step)
{
    const Asset *asset = step->asset;
    Problem *warning = problems_add(step->result.problems, SEVERITY_WARNING, PROBLEM_SCHEDULE_HELD,
                                    "`%s` stays held: no person has run it as it is now", asset->name);
    problem_effect(warning, "Schedules pass over it, and over what reads it.");
    problem_attribute(warning, asset->name, asset->file);
}

static void note_manual(Attempt *attempt, const Step *step, const PlanItem *item, int64_t started_us)
{
    bool may_approve = !step->run->by_agent || attempt_approves(attempt, step->asset, built_table(step));
    if (may_approve && !problem_is(problems_first_error(step->result.problems), PROBLEM_INTERRUPTED))
        attempt_approve(attempt, step->asset, item->node->scheduled);
    if (!may_approve && item->node->scheduled && step->target->durable && step_succeeded(&step->result))
        warn_still_held(step);
    if (step->target->durable && (!step->result.idle || item->fetch || attempt->problem))
        attempt_end_manual(attempt, &step->result, built_table(step), started_us);
}

static void note_unattended(Attempt *attempt, const Step *step, int64_t started_us)
{
    if (attempt_defers_to_table(attempt, built_table(step)))
        attempt_approve(attempt, step->asset, true);
    attempt->started_us = started_us;
    attempt->unattended = attempt->scheduled = true;
    attempt->held_us = 0;
    attempt_end_unattended(attempt, &step->result, built_table(step));
}

/* This spares a run of many assets that are up to date a visit to the ledger for each. */
static bool changes_nothing(const Step *step, const PlanItem *item, const json_t *note)
{
    if (step->run->options.unattended || !step->result.idle || item->fetch)
        return false;
    g_autoptr(Attempt) known = attempt_from_json(note, NULL);
    return g_strcmp0(known->definition, step->asset->definition) == 0 &&
           known->scheduled == item->node->scheduled && !known->held_us && !known->problem;
}

void step_note_attempt(const Step *step, const PlanItem *item, const json_t *notes, int64_t started_us)
{
    const char *name = step->asset->name;
    if (changes_nothing(step, item, json_object_get(notes, name)))
        return;
    g_autoptr(Attempt) attempt = attempt_load(step->project->ledger, name, built_table(step));
    if (step->run->options.unattended)
        note_unattended(attempt, step, started_us);
    else
        note_manual(attempt, step, item, started_us);
    attempt_save(attempt, step->project, name);
}
