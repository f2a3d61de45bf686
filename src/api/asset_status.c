#include "api/asset_status.h"

#include "api/history.h"
#include "base/units.h"
#include "base/words.h"

static const struct {
    const char *name, *word;
} STATES[] = {
    [ASSET_STATE_OK] = {"ok", "ok"},
    [ASSET_STATE_FAILED] = {"failed", "failed"},
    [ASSET_STATE_RUNNING] = {"running", "running"},
    [ASSET_STATE_NEVER_RUN] = {"never_run", "never run"},
    [ASSET_STATE_NO_ASSET_FILE] = {"no_asset_file", "no file"},
};

static void asset_status_free(void *data)
{
    AssetStatus *status = data;
    g_free(status->name);
    g_strfreev(status->stale_reasons);
    g_clear_error(&status->failure);
    g_ptr_array_unref(status->problems);
    g_free(status);
}

static AssetStatus *asset_status_new(const ProjectSnapshot *snapshot, const char *name)
{
    AssetStatus *status = g_new0(AssetStatus, 1);
    status->name = g_strdup(name);
    status->table = states_built(snapshot->facts.states, name);
    status->problems = problems_new();
    return status;
}

static void add_as_warning(AssetStatus *status, const Problem *problem)
{
    Problem *copy = g_error_copy(problem);
    if (problem_fields(copy)->severity == SEVERITY_ERROR)
        problem_fields(copy)->severity = SEVERITY_WARNING;
    problem_attribute(copy, status->name, status->node->asset->file);
    g_ptr_array_add(status->problems, copy);
}

/* The error of a failed step, while it still tells of the table. It does not once the table has been written
 * since, or when the edit that caused it has been taken back and nothing is left to run. */
static Problem *lasting_failure(const AssetStatus *status, const json_t *step)
{
    const Asset *asset = status->node->asset;
    bool always_fetched = asset->kind == ASSET_INGEST && !asset->local_files;
    if (!step || !(always_fetched || asset_status_is_stale(status)) ||
        (status->table && status->table->success_us > json_get_int(step, "finishedUs")))
        return NULL;
    return history_step_error(step);
}

static void judge(AssetStatus *status, const ProjectSnapshot *snapshot, const json_t *failed_step)
{
    const Asset *asset = status->node->asset;
    if (asset_is_broken(asset)) {
        status->stale_reasons = strings_copy((const char *[]){"its file has an error", NULL});
        status->failure = g_error_copy(problems_first_error(asset->problems));
        add_as_warning(status, status->failure);
        return;
    }
    g_autoptr(Verdict) verdict = verdict_new(&snapshot->facts, asset);
    status->stale_reasons = strings_copy(verdict->action == ACTION_SKIP ? NULL : STRINGS(verdict->reasons));
    FOR_EACH (const Problem, problem, verdict->problems)
        add_as_warning(status, problem);
    if (status->table)
        warn_of_outdated_rows(status->problems, asset, status->table);
    const Problem *bar = problems_first_error(verdict->problems);
    status->failure = bar ? g_error_copy(bar) : lasting_failure(status, failed_step);
    status->step_failed = status->failure && !bar;
}

static AssetStatus *status_of_asset(Project *project, const ProjectSnapshot *snapshot, const Node *node,
                                    const json_t *failures)
{
    AssetStatus *status = asset_status_new(snapshot, node->asset->name);
    status->node = node;
    status->kind = asset_kind_name(node->asset->kind);
    judge(status, snapshot, json_object_get(failures, status->name));
    status->state = project_is_building(project, status->name) ? ASSET_STATE_RUNNING
                    : status->failure                          ? ASSET_STATE_FAILED
                    : status->table                            ? ASSET_STATE_OK
                                                               : ASSET_STATE_NEVER_RUN;
    return status;
}

static AssetStatus *status_of_orphan(const ProjectSnapshot *snapshot, const char *name)
{
    AssetStatus *status = asset_status_new(snapshot, name);
    status->kind = status->table->kind;
    status->state = ASSET_STATE_NO_ASSET_FILE;
    status->stale_reasons = strings_copy(NULL);

    Problem *problem = problems_add(status->problems, SEVERITY_WARNING, PROBLEM_ORPHAN_TABLE,
                                    "the table %s has no file in assets/", name);
    g_autofree char *rows = count_of(status->table->rows, "row");
    problem_effect(problem, "The table keeps its %s, and nothing updates it.", rows);
    problem_hint(problem, "Put the file back, or move the table to the trash with `croft delete %s`.", name);
    problem_attribute(problem, name, NULL);
    return status;
}

GPtrArray *asset_statuses_new(Operation *op, ProjectSnapshot *snapshot)
{
    Project *project = op->project;
    snapshot_find_changed_files(snapshot, project);
    g_autoptr(json_t) failures = ledger_failures(project->ledger);
    GPtrArray *statuses = g_ptr_array_new_with_free_func(asset_status_free);
    FOR_EACH (const Node, node, snapshot->graph->nodes)
        g_ptr_array_add(statuses, status_of_asset(project, snapshot, node, failures));
    g_auto(GStrv) orphans = facts_orphans(&snapshot->facts);
    FOR_EACH_STRING (name, orphans)
        g_ptr_array_add(statuses, status_of_orphan(snapshot, name));
    return OPERATION_OWN(op, statuses, g_ptr_array_unref);
}

bool asset_status_is_stale(const AssetStatus *status)
{
    return status->stale_reasons[0] != NULL;
}

int64_t asset_status_failed_rows(const AssetStatus *status)
{
    return status->table && status->node ? status->table->failed_rows : 0;
}

bool asset_status_is_healthy(const AssetStatus *status)
{
    return !status->failure && !asset_status_is_stale(status) && !asset_status_failed_rows(status);
}

const char *asset_status_word(const AssetStatus *status)
{
    return status->state == ASSET_STATE_OK && asset_status_is_stale(status) ? "stale"
                                                                            : STATES[status->state].word;
}

char *asset_status_explain(const AssetStatus *status)
{
    if (status->state == ASSET_STATE_FAILED && !status->step_failed)
        return g_strdup(problem_code(status->failure));
    if (status->state == ASSET_STATE_FAILED)
        return g_strdup_printf("%s in its last run: %s", problem_code(status->failure),
                               status->failure->message);
    g_auto(GStrv) phrases = strings_copy(status->table ? STRINGS(status->stale_reasons) : NULL);
    g_autofree char *failed = count_of(asset_status_failed_rows(status), "failed row");
    if (asset_status_failed_rows(status))
        strings_add(&phrases, failed);
    return strings_join(STRINGS(phrases), "; ");
}

json_t *asset_status_to_json(const AssetStatus *status, const char *timezone)
{
    const TableState *state = status->table;
    return json_pack("{s:o, s:o, s:s, s:o?, s:b, s:o, s:o, s:I, s:o, s:o?}",                 //
                     "asset", json_text(status->name),                                       //
                     "kind", json_text(status->kind),                                        //
                     "status", STATES[status->state].name,                                   //
                     "rows", state ? json_integer(state->rows) : NULL,                       //
                     "stale", asset_status_is_stale(status),                                 //
                     "staleReasons", json_from_strings(STRINGS(status->stale_reasons)),      //
                     "lastSuccessAt", time_to_json(state ? state->success_us : 0, timezone), //
                     "failedRows", (json_int_t)asset_status_failed_rows(status),             //
                     "file", json_text(status->node ? status->node->asset->file : NULL),     //
                     "failure", status->failure ? problem_to_json(status->failure) : NULL);
}

static GStrv node_names(const GPtrArray *nodes)
{
    GStrv names = g_new0(char *, nodes->len + 1);
    for (guint i = 0; i < nodes->len; i++)
        names[i] = g_strdup(((const Node *)nodes->pdata[i])->asset->name);
    return names;
}

GStrv asset_status_reads(const AssetStatus *status)
{
    return status->node ? node_names(status->node->needs) : strings_copy(NULL);
}

void asset_status_add_edges(const AssetStatus *status, json_t *json)
{
    g_auto(GStrv) reads = asset_status_reads(status);
    g_auto(GStrv) read_by = status->node ? node_names(status->node->readers) : NULL;
    json_object_set_new(json, "reads", json_from_strings(STRINGS(reads)));
    json_object_set_new(json, "readBy", json_from_strings(STRINGS(read_by)));
}
