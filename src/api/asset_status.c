#include "api/asset_status.h"

#include "api/history.h"
#include "base/clock.h"
#include "base/units.h"
#include "base/words.h"
#include "project/placement.h"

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
    g_strfreev(status->blocked_by);
    g_clear_error(&status->failure);
    g_ptr_array_unref(status->problems);
    g_free(status);
}

static AssetStatus *asset_status_new(const ProjectSnapshot *snapshot, const char *name)
{
    AssetStatus *status = g_new0(AssetStatus, 1);
    status->name = g_strdup(name);
    status->table = states_made(snapshot->facts.states, name);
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

static bool is_left_to_do(const AssetStatus *status)
{
    const Asset *asset = status->node->asset;
    bool always_fetched = asset_has_sources(asset) && !asset->local_files;
    return always_fetched || asset_status_is_stale(status);
}

/* The error of a failed step, while it still tells of the table. It does not once the table has been written
 * since, or when the edit that caused it has been taken back and nothing is left to run. */
static Problem *lasting_failure(const AssetStatus *status, const json_t *step)
{
    if (!step || !is_left_to_do(status) ||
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

/* The history lacks a step that was killed, and one that filled the disk. Its attempt took no new room. */
static const Problem *unrecorded_failure(const AssetStatus *status)
{
    const AgendaEntry *entry = status->entry;
    if (agenda_entry_is_failing(entry) && problem_is(entry->problem, PROBLEM_INTERRUPTED))
        return entry->problem;
    const Attempt *attempt = entry->attempt;
    bool lasts = is_left_to_do(status) && !(status->table && status->table->success_us > attempt->built_us);
    return lasts && problem_is(attempt->problem, PROBLEM_DISK_FULL) ? attempt->problem : NULL;
}

/* With schedules off, code that has yet to be run is nothing to warn of. */
static void judge_schedule(AssetStatus *status, ScheduleState schedules)
{
    const AgendaEntry *entry = status->entry;
    if (!status->failure && unrecorded_failure(status)) {
        status->failure = g_error_copy(unrecorded_failure(status));
        status->step_failed = true;
    }
    if (entry->held && schedules != SCHEDULES_OFF)
        agenda_entry_warn_held(entry, status->problems);
    if (asset_status_question(status))
        add_as_warning(status, asset_status_question(status));
    if (entry->overdue)
        add_as_warning(status, entry->overdue);
}

static void find_blockers(AssetStatus *status, const GPtrArray *upstream)
{
    FOR_EACH (const Node, node, status->node->needs) {
        const AssetStatus *needed = upstream->pdata[node->index];
        FOR_EACH_STRING (name, needed->blocked_by)
            strings_add(&status->blocked_by, name);
        if (needed->failure || needed->entry->held || asset_status_question(needed))
            strings_add(&status->blocked_by, needed->name);
    }
}

static AssetStatus *status_of_asset(Project *project, const ProjectSnapshot *snapshot,
                                    const AgendaEntry *entry, const json_t *failures, ScheduleState schedules)
{
    AssetStatus *status = asset_status_new(snapshot, entry->node->asset->name);
    status->node = entry->node;
    status->entry = entry;
    status->kind = asset_kind_name(entry->node->asset->kind);
    judge(status, snapshot, json_object_get(failures, status->name));
    judge_schedule(status, schedules);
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
    g_autofree char *rows = count_of(state_total_rows(status->table), "row");
    problem_effect(problem, "The table keeps its %s, and nothing updates it.", rows);
    problem_hint(problem, "Put the file back, or %s with `croft delete %s`.",
                 state_engine(status->table) ? "drop the table" : "move the table to the trash", name);
    problem_attribute(problem, name, NULL);
    return status;
}

GPtrArray *asset_statuses_new(Operation *op, ProjectSnapshot *snapshot)
{
    Project *project = op->project;
    snapshot_find_changed_files(snapshot, project);
    g_autoptr(json_t) failures = ledger_failures(project->ledger);
    GPtrArray *statuses = g_ptr_array_new_with_free_func(asset_status_free);
    g_autoptr(ScheduleSwitch) setting = schedule_switch_load(project);
    int64_t now_us = clock_now_us();
    const Agenda *agenda = agenda_read(op, &snapshot->facts, setting, now_us, NULL);
    FOR_EACH (const AgendaEntry, entry, agenda->entries) {
        AssetStatus *status =
            status_of_asset(project, snapshot, entry, failures, schedule_switch_state(setting, now_us));
        find_blockers(status, statuses);
        g_ptr_array_add(statuses, status);
    }
    g_auto(GStrv) orphans = facts_orphans(&snapshot->facts);
    FOR_EACH_STRING (name, orphans)
        g_ptr_array_add(statuses, status_of_orphan(snapshot, name));
    return OPERATION_OWN(op, statuses, g_ptr_array_unref);
}

GPtrArray *asset_statuses_select(Operation *op, const Selectors *selectors, GError **error)
{
    ProjectSnapshot *snapshot = snapshot_to_read(op, error);
    g_autofree bool *chosen = snapshot ? selectors_choose(snapshot->graph, selectors, error) : NULL;
    if (!chosen)
        return NULL;
    const GPtrArray *statuses = asset_statuses_new(op, snapshot);
    GPtrArray *selected = g_ptr_array_new();
    FOR_EACH (AssetStatus, status, statuses)
        if (status->node ? chosen[status->node->index] : !strings_count(selectors->include))
            g_ptr_array_add(selected, status);
    return OPERATION_OWN(op, selected, g_ptr_array_unref);
}

bool asset_status_is_stale(const AssetStatus *status)
{
    return status->stale_reasons[0] != NULL;
}

int64_t asset_status_failed_rows(const AssetStatus *status)
{
    return status->table && status->node ? status->table->failed_rows : 0;
}

static int64_t waiting_rows(const AssetStatus *status)
{
    return status->node ? rows_waiting(status->node->asset, status->table) : 0;
}

static bool is_overdue(const AssetStatus *status)
{
    return status->entry && status->entry->overdue;
}

int64_t asset_status_next_us(const AssetStatus *status)
{
    return status->entry ? status->entry->next_us : 0;
}

const Problem *asset_status_question(const AssetStatus *status)
{
    return status->entry ? agenda_entry_question(status->entry) : NULL;
}

bool asset_status_is_healthy(const AssetStatus *status)
{
    return !status->failure && !asset_status_is_stale(status) && !asset_status_failed_rows(status) &&
           !is_overdue(status) && !asset_status_question(status);
}

const char *asset_status_word(const AssetStatus *status)
{
    if (status->state != ASSET_STATE_OK)
        return STATES[status->state].word;
    return asset_status_is_stale(status) ? "stale" : is_overdue(status) ? "overdue" : "ok";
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
    g_autofree char *waiting = count_of(waiting_rows(status), "waiting row");
    if (waiting_rows(status))
        strings_add(&phrases, waiting);
    if (status->node && status->node->asset->disabled)
        strings_add(&phrases, DISABLED_REASON);
    if (status->entry && status->entry->held)
        strings_add(&phrases, "held");
    if (asset_status_question(status))
        strings_add(&phrases, "waits for a person");
    g_autofree char *blockers = strings_join(STRINGS(status->blocked_by), ", ");
    g_autofree char *blocked = g_strconcat("blocked by ", blockers, NULL);
    if (status->blocked_by)
        strings_add(&phrases, blocked);
    return strings_join(STRINGS(phrases), "; ");
}

static const char *asset_status_engine(const AssetStatus *status)
{
    if (!status->node)
        return state_engine(status->table);
    return status->node->asset->engine ? status->node->asset->engine->name : NULL;
}

json_t *asset_status_to_json(const AssetStatus *status, const char *timezone)
{
    const TableState *state = status->table;
    const Problem *question = asset_status_question(status);
    return json_pack(
        "{s:o, s:o, s:s, s:o?, s:b, s:o, s:o, s:I, s:I, s:o, s:o?, s:b, s:b, s:o, s:o?, s:o, s:s*}", //
        "asset", json_text(status->name),                                                            //
        "kind", json_text(status->kind),                                                             //
        "status", STATES[status->state].name,                                                        //
        "rows", state ? json_integer(state_total_rows(state)) : NULL,                                //
        "stale", asset_status_is_stale(status),                                                      //
        "staleReasons", json_from_strings(STRINGS(status->stale_reasons)),                           //
        "lastSuccessAt", time_to_json(state ? state->success_us : 0, timezone),                      //
        "failedRows", (json_int_t)asset_status_failed_rows(status),                                  //
        "waitingRows", (json_int_t)waiting_rows(status),                                             //
        "file", json_text(status->node ? status->node->asset->file : NULL),                          //
        "failure", status->failure ? problem_to_json(status->failure) : NULL,                        //
        "overdue", is_overdue(status),                                                               //
        "held", status->entry && status->entry->held,                                                //
        "blockedBy", json_from_strings(STRINGS(status->blocked_by)),                                 //
        "waitingFor", question ? problem_to_json(question) : NULL,                                   //
        "nextFiringAt", time_to_json(asset_status_next_us(status), timezone),                        //
        "engine", asset_status_engine(status));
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
