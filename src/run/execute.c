#include "run/execute.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/words.h"
#include "project/placement.h"
#include "run/engine/copy_down.h"
#include "run/kinds.h"
#include "validate/row_types.h"

static void start_from(Step *step, const TableState *stored, const Verdict *verdict)
{
    g_autoptr(TableState) blank = state_new(step->asset->name);
    stored = stored ? stored : blank;
    g_clear_pointer(&step->state, state_unref);
    step->state = target_start_state(step->target, stored, verdict->restart);
    step->restart = verdict->restart && !step->target->baseline;
    bool rebuild = step->run->options.rebuild && step->named;
    step->restart_needs_consent = step->restart && stored->rows > 0 && (rebuild || verdict->pays_again);
}

static bool carry_out(Step *step, const Verdict *verdict, GError **error)
{
    Action action = step->action = verdict->action;
    step->result.idle = action < ACTION_FETCH;
    if (action != ACTION_SKIP && step->project->config->engines && !step_require_copies(step, error))
        return false;
    /* A step that finds its files or its engine unchanged keeps the log of the last one that did not. */
    if (!step->result.idle && !step->asset->local_files && !step->asset->engine)
        step_open_log(step);
    if (!step->result.idle && !step_kind(step->asset->kind)->run(step, error))
        return false;
    bool unchecked =
        step->state->built && (verdict->recheck || checks_changed(step->asset, step->state) ||
                               (step->target->durable && descriptions_changed(step->asset, step->state)) ||
                               step->state->tamper != TAMPER_NONE);
    if (!step->result.idle || !unchecked || step->asset->engine)
        return true;
    if (action == ACTION_FETCH)
        string_set(&step->result.reason, verdict->recheck ? "a table that a check reads changed"
                                         : descriptions_changed(step->asset, step->state)
                                             ? "descriptions changed"
                                             : "checks changed");
    step->result.idle = false;
    return step_check_stored_rows(step, error);
}

/* What editors and `validate` go by. They can do without, so a failure here is none of the step's. */
static void share_columns(const Step *step)
{
    const TableState *state = step->state;
    g_autoptr(GError) dropped = NULL;
    if (row_types_write(step->project, state->name, state->columns, STRINGS(state->key), &dropped) &&
        step->history)
        row_types_write(step->project, step->history->name, step->history->columns, NULL, &dropped);
    if (asset_is_sql(step->asset))
        return;
    g_autoptr(json_t) tried = !step->target->durable
                                  ? json_pack("{s:s, s:o}", "fingerprint", state->fingerprint, "columns",
                                              columns_to_json(state->columns))
                                  : NULL;
    ledger_put(step->project->ledger, NOTE_PREVIEWED, state->name, tried);
}

static void log_outcome(Step *step)
{
    FOR_EACH (const Problem, problem, step->result.problems)
        step_log(step, "%s: %s", problem_code(problem), problem->message);
    if (step->result.status != STEP_OK)
        return;
    g_autofree char *total = count_of(state_total_rows(step->state), "row");
    const WriteCounts *counts = &step->result.counts;
    step_log(step,
             "done (%s): %s; %" G_GINT64_FORMAT " added, %" G_GINT64_FORMAT " updated, %" G_GINT64_FORMAT
             " deleted",
             step->result.reason, total, counts->added, counts->updated, counts->deleted);
}

static bool is_outdated(Project *project, const Facts *facts, const Asset *asset)
{
    const TableState *state = states_built(facts->states, asset->name);
    if (!state || asset_is_broken(asset))
        return false;
    return asset->local_files ? step_kind(asset->kind)->sources_changed(project, asset, state)
                              : g_strcmp0(state->fingerprint, asset->fingerprint) != 0;
}

/* A column that is missing, or of another type, may only be waiting for an edit upstream to run. */
static void hint_at_upstream(const Step *step, const Plan *plan, const Facts *facts, Problem *problem)
{
    if (!problem_is(problem, PROBLEM_UNKNOWN_COLUMN) && !problem_is(problem, PROBLEM_SQL_INVALID) &&
        !problem_is(problem, PROBLEM_UNKNOWN_INPUT_COLUMN))
        return;
    const char *name = step->asset->name;
    const Node *own = graph_find(facts->graph, name);
    g_autofree bool *upstream = g_new0(bool, facts->graph->nodes->len);
    upstream[own->index] = true;
    graph_mark_upstream(facts->graph, upstream);
    for (guint i = own->index; i-- > 0;) {
        const Asset *other = ((const Node *)facts->graph->nodes->pdata[i])->asset;
        if (upstream[i] && !plan_includes(plan, other->name) && is_outdated(step->project, facts, other)) {
            problem_hint(
                problem,
                "%s `%s` has changed since it ran: use `croft run %s --upstream`, or `croft preview %s %s`.",
                problem_fields(problem)->hint, other->name, name, other->name, name);
            return;
        }
    }
}

/* After a rename, the old name would be judged as an asset that was never built. */
static bool require_file(const Step *step, GError **error)
{
    g_autofree char *path = g_build_filename(step->project->root, step->asset->file, NULL);
    return file_exists(path) || step_fail_edited(step->asset->file, error);
}

static bool judge_and_work(Step *step, const Plan *plan, const PlanItem *item, GError **error)
{
    Project *project = step->project;
    g_autoptr(States) states =
        warehouse_states(step->target->baseline ? step->target->baseline : step->target->warehouse, error);
    if (!states || !require_file(step, error))
        return false;
    Facts facts = {.graph = step->run->graph,
                   .states = states,
                   .now_us = clock_now_us(),
                   .timezone = project->config->timezone,
                   .lost_copies = step->run->lost_copies};
    g_autoptr(Verdict) verdict = plan_verdict(plan, item, &facts);
    start_from(step, g_hash_table_lookup(states, step->asset->name), verdict);
    g_free(step->result.reason);
    step->result.reason = verdict_reason(verdict);

    FOR_EACH (const Problem, problem, verdict->problems) {
        if (problem_fields(problem)->severity != SEVERITY_ERROR)
            g_ptr_array_add(step->result.problems, g_error_copy(problem));
        else if (!*error)
            *error = g_error_copy(problem);
    }
    if (!*error && carry_out(step, verdict, error))
        return true;
    hint_at_upstream(step, plan, &facts, *error);
    return false;
}

void step_execute(Step *step, const Plan *plan, const PlanItem *item)
{
    g_autoptr(GError) error = NULL;
    if (judge_and_work(step, plan, item, &error))
        step->result.status = step->result.idle ? STEP_SKIPPED : STEP_OK;
    else
        step_fail(step, &error);
    FOR_EACH (Problem, problem, step->result.problems)
        problem_attribute(problem, step->asset->name, step->asset->file);
    if (step->result.committed && step->state->built)
        share_columns(step);
    if (step->result.committed && step->coverage.extends)
        warehouse_extend(step->target->warehouse, step->asset->name);
    if (step->result.status != STEP_SKIPPED)
        log_outcome(step);
    step_tidy(step);
}

json_t *step_estimate(RunContext *run, const PlanItem *item, const Verdict *verdict, States *states,
                      Problems *warnings)
{
    const Asset *asset = item->node->asset;
    if (!asset->requests || !step_kind(asset->kind)->estimate)
        return NULL;
    Step *step = step_new(run, asset, item->named);
    start_from(step, g_hash_table_lookup(states, asset->name), verdict);
    g_autoptr(GError) unknown = NULL;
    json_t *estimate = step_kind(asset->kind)->estimate(step, &unknown);
    problems_copy(warnings, step->result.problems);
    step_tidy(step);
    step_free(step);
    return estimate;
}
