#include "run/step_attempt.h"

#include "run/attempt.h"

static const TableState *built_table(const Step *step)
{
    return step->target->durable && step->state->built ? step->state : NULL;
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

/* Returns whether there is anything to save, which a run of many assets that are up to date would feel. */
static bool note_manual(Attempt *attempt, const Step *step, const PlanItem *item, int64_t started_us)
{
    const Asset *asset = step->asset;
    bool interrupted = problem_is(problems_first_error(step->result.problems), PROBLEM_INTERRUPTED);
    bool approves = !interrupted && (g_strcmp0(attempt->definition, asset->definition) != 0 ||
                                     attempt->scheduled != item->node->scheduled || attempt->held_us);
    bool tried = step->target->durable && (!step->result.idle || item->fetch || attempt->problem);
    if (approves || (tried && !interrupted))
        attempt_approve(attempt, asset, item->node->scheduled);
    if (tried)
        attempt_end_manual(attempt, &step->result, built_table(step), started_us);
    return approves || tried;
}

void step_note_attempt(const Step *step, const PlanItem *item, int64_t started_us)
{
    g_autoptr(Attempt) attempt = attempt_load(step->project->ledger, step->asset->name, built_table(step));
    if (step->run->options.unattended) {
        if (attempt_defers_to_table(attempt, built_table(step)))
            attempt_approve(attempt, step->asset, true);
        attempt->started_us = started_us;
        attempt->unattended = attempt->scheduled = true;
        attempt->held_us = 0;
        attempt_end_unattended(attempt, &step->result, built_table(step));
    } else if (!note_manual(attempt, step, item, started_us)) {
        return;
    }
    attempt_save(attempt, step->project, step->asset->name);
}
