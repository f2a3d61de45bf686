#include "cli/standing.h"

#include "base/words.h"
#include "cli/history.h"
#include "cli/terminal/units.h"

static const struct {
    const char *name, *word;
    Style style;
} STATUSES[] = {
    [ASSET_STATE_OK] = {"ok", "ok", STYLE_GOOD},
    [ASSET_STATE_FAILED] = {"failed", "failed", STYLE_BAD},
    [ASSET_STATE_RUNNING] = {"running", "running", STYLE_ACCENT},
    [ASSET_STATE_NEVER_RUN] = {"never_run", "never run", STYLE_WARNING},
    [ASSET_STATE_NO_ASSET_FILE] = {"no_asset_file", "no file", STYLE_FAINT},
};

static void asset_status_free(void *data)
{
    AssetStatus *standing = data;
    g_free(standing->name);
    g_strfreev(standing->stale_reasons);
    g_clear_error(&standing->failure);
    g_ptr_array_unref(standing->problems);
    g_free(standing);
}

static AssetStatus *asset_status_new(const ProjectSnapshot *snapshot, const char *name)
{
    AssetStatus *standing = g_new0(AssetStatus, 1);
    standing->name = g_strdup(name);
    standing->state = states_built(snapshot->facts.states, name);
    standing->problems = problems_new();
    return standing;
}

static void add_as_warning(AssetStatus *standing, const Problem *problem)
{
    Problem *copy = g_error_copy(problem);
    if (problem_fields(copy)->severity == SEVERITY_ERROR)
        problem_fields(copy)->severity = SEVERITY_WARNING;
    problem_attribute(copy, standing->name, standing->node->asset->file);
    g_ptr_array_add(standing->problems, copy);
}

/* The error of a failed step, while it still tells of the table. It does not once the table has been written
 * since, or when the edit that caused it has been taken back and nothing is left to run. */
static Problem *lasting_failure(const AssetStatus *standing, const json_t *step)
{
    const Asset *asset = standing->node->asset;
    bool always_fetched = asset->kind == ASSET_INGEST && !asset->local_files;
    if (!step || !(always_fetched || asset_status_is_stale(standing)) ||
        (standing->state && standing->state->success_us > json_get_int(step, "finishedUs")))
        return NULL;
    return history_step_error(step);
}

static void judge(AssetStatus *standing, const ProjectSnapshot *snapshot, const json_t *failed_step)
{
    const Asset *asset = standing->node->asset;
    if (asset_is_broken(asset)) {
        standing->stale_reasons = strings_copy((const char *[]){"its file has an error", NULL});
        standing->failure = g_error_copy(problems_first_error(asset->problems));
        add_as_warning(standing, standing->failure);
        return;
    }
    g_autoptr(Verdict) verdict = verdict_new(&snapshot->facts, asset);
    standing->stale_reasons = strings_copy(verdict->action == ACTION_SKIP ? NULL : STRINGS(verdict->reasons));
    FOR_EACH (const Problem, problem, verdict->problems)
        add_as_warning(standing, problem);
    if (standing->state)
        warn_of_outdated_rows(standing->problems, asset, standing->state);
    const Problem *bar = problems_first_error(verdict->problems);
    standing->failure = bar ? g_error_copy(bar) : lasting_failure(standing, failed_step);
    standing->step_failed = standing->failure && !bar;
}

static AssetStatus *asset_standing(Project *project, const ProjectSnapshot *snapshot, const Node *node,
                                   const json_t *failures)
{
    AssetStatus *standing = asset_status_new(snapshot, node->asset->name);
    standing->node = node;
    standing->kind = asset_kind_name(node->asset->kind);
    judge(standing, snapshot, json_object_get(failures, standing->name));
    standing->status = project_is_building(project, standing->name) ? ASSET_STATE_RUNNING
                       : standing->failure                          ? ASSET_STATE_FAILED
                       : standing->state                            ? ASSET_STATE_OK
                                                                    : ASSET_STATE_NEVER_RUN;
    return standing;
}

static AssetStatus *orphan_standing(const ProjectSnapshot *snapshot, const char *name)
{
    AssetStatus *standing = asset_status_new(snapshot, name);
    standing->kind = standing->state->kind;
    standing->status = ASSET_STATE_NO_ASSET_FILE;
    standing->stale_reasons = strings_copy(NULL);

    Problem *problem = problems_add(standing->problems, SEVERITY_WARNING, PROBLEM_ORPHAN_TABLE,
                                    "the table %s has no file in assets/", name);
    g_autofree char *rows = count_of(standing->state->rows, "row");
    problem_effect(problem, "The table keeps its %s, and nothing updates it.", rows);
    problem_hint(problem, "Put the file back, or move the table to the trash with `croft delete %s`.", name);
    problem_attribute(problem, name, NULL);
    return standing;
}

GPtrArray *asset_statuses_new(Project *project, ProjectSnapshot *snapshot)
{
    project_snapshot_files(snapshot, project);
    g_autoptr(json_t) failures = ledger_failures(project->ledger);
    GPtrArray *statuses = g_ptr_array_new_with_free_func(asset_status_free);
    FOR_EACH (const Node, node, snapshot->graph->nodes)
        g_ptr_array_add(statuses, asset_standing(project, snapshot, node, failures));
    g_auto(GStrv) orphans = facts_orphans(&snapshot->facts);
    FOR_EACH_STRING (name, orphans)
        g_ptr_array_add(statuses, orphan_standing(snapshot, name));
    return statuses;
}

bool asset_status_is_stale(const AssetStatus *standing)
{
    return standing->stale_reasons[0] != NULL;
}

int64_t asset_status_failed_rows(const AssetStatus *standing)
{
    return standing->state && standing->node ? standing->state->failed_rows : 0;
}

bool asset_status_is_healthy(const AssetStatus *standing)
{
    return !standing->failure && !asset_status_is_stale(standing) && !asset_status_failed_rows(standing);
}

const char *asset_status_word(const AssetStatus *standing)
{
    return standing->status == ASSET_STATE_OK && asset_status_is_stale(standing)
               ? "stale"
               : STATUSES[standing->status].word;
}

Style asset_status_style(const AssetStatus *standing)
{
    bool flawed = standing->status == ASSET_STATE_OK && !asset_status_is_healthy(standing);
    return flawed ? STYLE_WARNING : STATUSES[standing->status].style;
}

char *asset_status_explain(const AssetStatus *standing)
{
    if (standing->status == ASSET_STATE_FAILED && !standing->step_failed)
        return g_strdup(problem_code(standing->failure));
    if (standing->status == ASSET_STATE_FAILED)
        return g_strdup_printf("%s in its last run: %s", problem_code(standing->failure),
                               standing->failure->message);
    g_auto(GStrv) phrases = strings_copy(standing->state ? STRINGS(standing->stale_reasons) : NULL);
    g_autofree char *failed = count_of(asset_status_failed_rows(standing), "failed row");
    if (asset_status_failed_rows(standing))
        strings_add(&phrases, failed);
    return strings_join(STRINGS(phrases), "; ");
}

json_t *asset_status_to_json(const AssetStatus *standing, const char *timezone)
{
    const TableState *state = standing->state;
    return json_pack("{s:o, s:o, s:s, s:o?, s:b, s:o, s:o, s:I, s:o, s:o?}",                 //
                     "asset", json_text(standing->name),                                     //
                     "kind", json_text(standing->kind),                                      //
                     "status", STATUSES[standing->status].name,                              //
                     "rows", state ? json_integer(state->rows) : NULL,                       //
                     "stale", asset_status_is_stale(standing),                               //
                     "staleReasons", json_from_strings(STRINGS(standing->stale_reasons)),    //
                     "lastSuccessAt", time_to_json(state ? state->success_us : 0, timezone), //
                     "failedRows", (json_int_t)asset_status_failed_rows(standing),           //
                     "file", json_text(standing->node ? standing->node->asset->file : NULL), //
                     "failure", standing->failure ? problem_to_json(standing->failure) : NULL);
}

static GStrv node_names(const GPtrArray *nodes)
{
    GStrv names = g_new0(char *, nodes->len + 1);
    for (guint i = 0; i < nodes->len; i++)
        names[i] = g_strdup(((const Node *)nodes->pdata[i])->asset->name);
    return names;
}

GStrv asset_status_reads(const AssetStatus *standing)
{
    return standing->node ? node_names(standing->node->needs) : strings_copy(NULL);
}

void asset_status_add_edges(const AssetStatus *standing, json_t *json)
{
    g_auto(GStrv) reads = asset_status_reads(standing);
    g_auto(GStrv) read_by = standing->node ? node_names(standing->node->readers) : NULL;
    json_object_set_new(json, "reads", json_from_strings(STRINGS(reads)));
    json_object_set_new(json, "readBy", json_from_strings(STRINGS(read_by)));
}
