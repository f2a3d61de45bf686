#include "run/execute.h"

#include "base/file.h"
#include "base/words.h"
#include "run/ingest/position.h"
#include "validate/row_types.h"

static bool is_waiting_for_someone(const Problem *problem)
{
    return problem_is(problem, PROBLEM_LARGE_REPROCESS) ||
           problem_is(problem, PROBLEM_CONFIRMATION_REQUIRED) ||
           problem_is(problem, PROBLEM_CONFIRMATION_STALE) || problem_is(problem, PROBLEM_ASSET_BUSY);
}

static void point_to_preview_log(const Step *step, Problem *problem)
{
    g_autofree char *live = g_strdup_printf("`croft logs %s`", step->asset->name);
    g_autofree char *preview = g_strdup_printf("`croft logs %s --preview`", step->asset->name);
    g_autoptr(GString) hint = g_string_new(problem_fields(problem)->hint);
    g_string_replace(hint, live, preview, 0);
    problem_hint(problem, "%s", hint->str);
}

void step_fail(Step *step, GError **error)
{
    Problem *problem = problems_take(step->problems, error);
    if (problem_fields(problem)->exit == EXIT_FAILED && !file_exists(step->project->scratch)) {
        problem_recode(problem, PROBLEM_IO_ERROR);
        problem_reword(problem, "the step's files in .croft/ were removed while it ran");
        problem_hint(problem, "Run again, and leave .croft/ alone while a command runs.");
    }
    if (!problem_fields(problem)->effect && !step->committed)
        problem_effect(problem, "%s",
                       step->state && step->state->built ? "The table is as it was."
                                                         : "No table was written.");
    if (step->run->flags.preview)
        point_to_preview_log(step, problem);
    problem_attribute(problem, step->asset->name, step->asset->file);
    step->status = is_waiting_for_someone(problem) ? STEP_SKIPPED : STEP_FAILED;
    string_set(&step->reason, problem->message);
}

static void start_from(Step *step, const TableState *stored, const Verdict *verdict)
{
    const RunFlags *flags = &step->run->flags;
    g_autoptr(TableState) blank = state_new(step->asset->name);
    stored = stored ? stored : blank;
    g_clear_pointer(&step->state, state_unref);
    step->state = verdict->restart ? state_restarted(stored) : state_copy(stored);
    step->restart = verdict->restart && !flags->preview;
    step->restart_needs_consent =
        step->restart && stored->rows > 0 && ((flags->rebuild && step->named) || verdict->pays_again);
    if (flags->preview) {
        step->state->built = false;
        step->state->rows = 0;
        step->state->tamper = TAMPER_NONE;
    }
}

/* An SQL asset's own table can always be made again, so only another program's is asked about. */
static bool ask_to_displace(Step *step, GError **error)
{
    if (!step->restart_needs_consent || step->state->tamper != TAMPER_FOREIGN)
        return true;
    const char *name = step->asset->name;
    g_autofree char *rows = count_of(step->state->rows, "row");
    g_autofree char *summary =
        g_strdup_printf("rebuilding %s moves another program's table of %s to the trash", name, rows);
    Impact impact = {.asset = name, .action = "rebuild", .rows = step->state->rows, .summary = summary};
    return step_ask(step, &impact, PROBLEM_CONFIRMATION_REQUIRED, error);
}

static bool make_rows(Step *step, GError **error)
{
    if (step->asset->kind == ASSET_SQL)
        return ask_to_displace(step, error) && step_run_sql(step, error);
    return step->asset->kind == ASSET_INGEST ? step_run_ingest(step, error) : step_run_transform(step, error);
}

static bool carry_out(Step *step, const Verdict *verdict, GError **error)
{
    Action action = verdict->action;
    step->idle = action < ACTION_FETCH;
    /* A file ingest that finds its files unchanged keeps the log of its last load. */
    if (!step->idle && !step->asset->local_files)
        step_open_log(step);
    if (!step->idle && !make_rows(step, error))
        return false;
    bool unchecked = step->state->built && (verdict->recheck || checks_changed(step->asset, step->state) ||
                                            step->state->tamper != TAMPER_NONE);
    if (!step->idle || !unchecked)
        return true;
    if (action == ACTION_FETCH)
        string_set(&step->reason, verdict->recheck ? "a table that a check reads changed" : "checks changed");
    step->idle = false;
    return step_run_check(step, error);
}

/* What editors and `validate` go by. They can do without, so a failure here is none of the step's. */
static void publish_columns(const Step *step)
{
    const TableState *state = step->state;
    g_autoptr(GError) dropped = NULL;
    row_types_write(step->project, state->name, state->columns, STRINGS(state->key), &dropped);
    if (step->asset->kind == ASSET_SQL)
        return;
    g_autoptr(json_t) previewed = step->run->flags.preview
                                      ? json_pack("{s:s, s:o}", "fingerprint", state->fingerprint, "columns",
                                                  columns_to_json(state->columns))
                                      : NULL;
    ledger_put(step->project->ledger, NOTE_PREVIEWED, state->name, previewed);
}

static void log_outcome(Step *step)
{
    FOR_EACH (const Problem, problem, step->problems)
        step_log(step, "%s: %s", problem_code(problem), problem->message);
    if (step->status != STEP_OK)
        return;
    g_autofree char *total = count_of(step->state->rows, "row");
    const WriteCounts *counts = &step->counts;
    step_log(step,
             "done (%s): %s; %" G_GINT64_FORMAT " added, %" G_GINT64_FORMAT " updated, %" G_GINT64_FORMAT
             " deleted",
             step->reason, total, counts->added, counts->updated, counts->deleted);
}

static bool is_outdated(Project *project, const Facts *facts, const Asset *asset)
{
    const TableState *state = states_built(facts->states, asset->name);
    if (!state || asset_is_broken(asset))
        return false;
    return asset->local_files ? ingest_files_changed(project, asset, state)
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
    g_autofree bool *upstream = g_new0(bool, own->index + 1);
    upstream[own->index] = true;
    for (guint i = own->index + 1; i-- > 0;) {
        const Node *node = facts->graph->nodes->pdata[i];
        const char *other = node->asset->name;
        if (upstream[i] && !plan_includes(plan, other) && is_outdated(step->project, facts, node->asset)) {
            problem_hint(
                problem,
                "%s `%s` has changed since it ran: use `croft run %s --upstream`, or `croft preview %s %s`.",
                problem_fields(problem)->hint, other, name, other, name);
            return;
        }
        FOR_EACH (const Node, needed, node->needs)
            upstream[needed->index] |= upstream[i];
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
    g_autoptr(States) states = warehouse_states(project->warehouse, error);
    if (!states || !require_file(step, error))
        return false;
    Facts facts = {.graph = step->run->graph, .states = states, .timezone = project->config->timezone};
    g_autoptr(Verdict) verdict = plan_verdict(plan, item, &facts);
    start_from(step, g_hash_table_lookup(states, step->asset->name), verdict);
    g_free(step->reason);
    step->reason = verdict->action == ACTION_SKIP ? g_strdup("up to date")
                                                  : strings_join(STRINGS(verdict->reasons), ", ");

    FOR_EACH (const Problem, problem, verdict->problems) {
        if (problem_fields(problem)->severity != SEVERITY_ERROR)
            g_ptr_array_add(step->problems, g_error_copy(problem));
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
        step->status = step->idle ? STEP_SKIPPED : STEP_OK;
    else
        step_fail(step, &error);
    FOR_EACH (Problem, problem, step->problems)
        problem_attribute(problem, step->asset->name, step->asset->file);
    if (step->committed && step->state->built)
        publish_columns(step);
    if (step->committed && step->extends)
        warehouse_extend(step->run->warehouse, step->asset->name);
    if (step->status != STEP_SKIPPED)
        log_outcome(step);
    step_tidy(step);
}
