#include "api/preview.h"

#include "api/copies.h"
#include "api/preview/stand_ins.h"
#include "api/validate.h"
#include "run/engine/preview.h"
#include "run/run.h"
#include "validate/row_types.h"

enum {
    DEFAULT_ROWS = 1000
};

static bool compare_all(Operation *op, const Run *run, GPtrArray *diffs, GError **error)
{
    g_autoptr(States) live = warehouse_states(op->project->warehouse, error);
    FOR_EACH (const Step, step, run->steps) {
        if (!*error) {
            if (!step->asset->engine)
                copies_warn_of_outdated(op->problems, live, WORDS(step->asset->name));
            g_ptr_array_add(diffs, preview_diff_new(step));
            preview_diff_compare(diffs->pdata[step_index], step, live, error);
        }
        if (step->asset->engine)
            engine_preview_discard(step);
    }
    return !*error;
}

static void warn_of_gaps(Problems *problems, const Plan *plan, const Graph *graph)
{
    FOR_EACH_STRING (name, plan->passed_over) {
        const Asset *asset = graph_find(graph, name)->asset;
        if (asset->kind == ASSET_PUBLISH) {
            Problem *note = problems_add(problems, SEVERITY_INFO, PROBLEM_NOT_PREVIEWED,
                                         "`%s` is a publish, and a preview sends nothing", name);
            if (asset->disabled)
                problem_hint(note, "Preview its input to see the rows. This environment publishes nothing.");
            else
                problem_hint(note, "Preview its input to see the rows; `croft run %s` sends them.", name);
            problem_attribute(note, name, asset->file);
            continue;
        }
        Problem *warning = problems_add(
            problems, SEVERITY_WARNING, PROBLEM_NOT_PREVIEWED,
            "`%s` lies between the previewed assets, but makes requests and was not named", name);
        problem_effect(warning, "Its readers saw the table as it is, without the changes above it.");
        problem_attribute(warning, name, asset->file);
    }
}

/* SQL has single quotes of its own, which read best inside double ones. */
static char *as_argument(const char *sql)
{
    return strpbrk(sql, "\"$`\\!") ? g_shell_quote(sql) : g_strdup_printf("\"%s\"", sql);
}

static void report(Operation *op, const PreviewRequest *request, const Run *run, PreviewResult *result)
{
    const Step *last = NULL;
    FOR_EACH (const PreviewDiff, diff, result->diffs) {
        const Step *step = run->steps->pdata[diff_index];
        json_array_append_new(json_object_get(op->data, "assets"), preview_diff_to_json(diff));
        last = step_succeeded(diff->step) && diff->step->committed ? step : last;
        result->needs_rebuild |= (request->rebuild || (request->where && diff->changed)) && step->named &&
                                 step->asset->incremental && diff->live_rows > 0;
    }
    if (!last || problems_first_error(op->problems)) {
        result->needs_rebuild = false;
        return;
    }
    g_autofree char *names = selectors_text(&request->selectors);
    if (!last->state->remote)
        operation_next(op, "look at the result", "croft query --preview \"FROM %s\"", last->asset->name);
    if (strpbrk(names, GLOB_SIGNS))
        return;
    g_autofree char *condition = request->where ? as_argument(request->where) : NULL;
    if (!result->needs_rebuild)
        operation_next(op, "make it real", "croft run %s", names);
    else if (condition && !request->rebuild)
        operation_next(op, "make it real", "croft run %s --redo %s", names, condition);
}

static const Run *build(Operation *op, const PreviewRequest *request, ProjectSnapshot *snapshot,
                        GError **error)
{
    Project *project = op->project;
    g_autoptr(States) earlier = stand_ins_find(project);
    g_auto(GStrv) partial = stand_ins_admit(project, snapshot, earlier);
    Selection selection = {.selectors = request->selectors,
                           .rebuild = request->rebuild,
                           .where = request->where != NULL,
                           .preview = true};
    g_autoptr(Plan) plan = plan_new(&snapshot->facts, &selection, error);
    if (!plan || !stand_ins_drop_others(project, snapshot, plan, earlier, error))
        return NULL;

    Target target =
        target_preview(project, request->rows < 0 ? DEFAULT_ROWS : request->rows, STRINGS(partial));
    RunOptions options = {
        .rebuild = request->rebuild, .fresh = request->fresh, .max_requests = -1, .where = request->where};
    Run *run = run_plan(project, &snapshot->facts, plan, &target, &options, &op->consent, request->command);
    problems_copy(op->problems, run->problems);
    warn_of_gaps(op->problems, plan, snapshot->graph);
    return OPERATION_OWN(op, run, run_free);
}

/* The snapshot has had tables of earlier previews stand in, and an edit is one against the live table. */
static bool list_edits(Operation *op, const ProjectSnapshot *snapshot, const Run *run, GError **error)
{
    g_autoptr(States) live = warehouse_peek(op->project->warehouse, error);
    Facts facts = snapshot->facts;
    facts.states = live;
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    FOR_EACH (const Step, step, run->steps)
        if (step->result.committed)
            g_ptr_array_add(nodes, (gpointer)graph_find(snapshot->graph, step->asset->name));
    return live && validate_list_edits(op, &facts, NULL, nodes, error);
}

const PreviewResult *api_preview(Operation *op, const PreviewRequest *request, GError **error)
{
    ProjectSnapshot *snapshot = snapshot_to_write(op, error);
    operation_set(op, "assets", json_array());
    if (!snapshot)
        return NULL;
    if (request->rows == 0) {
        fail(error, PROBLEM_USAGE_ERROR, "--rows 0 would preview nothing");
        problem_hint(*error, "Give the most rows that the code should get, as in --rows 20.");
        return NULL;
    }
    g_autofree char *lock_path = project_state_path(op->project, PREVIEW_LOCK);
    g_autoptr(Lock) lock = lock_wait(lock_path, &op->project->policy, "another preview to finish", error);
    const Run *run = lock ? build(op, request, snapshot, error) : NULL;
    if (!run)
        return NULL;

    PreviewResult *result = OPERATION_RESULT(op, PreviewResult);
    result->diffs = OPERATION_OWN(op, g_ptr_array_new_with_free_func((GDestroyNotify)preview_diff_free),
                                  g_ptr_array_unref);
    /* What the steps have to say is worth more than a comparison that failed. */
    g_autoptr(GError) uncompared = NULL;
    if (!compare_all(op, run, result->diffs, &uncompared) || !list_edits(op, snapshot, run, &uncompared))
        problems_take(op->problems, &uncompared);
    g_autoptr(GError) dropped = NULL;
    row_types_install(op->project, &dropped);
    report(op, request, run, result);
    return result;
}
