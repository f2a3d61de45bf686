#include "api/due.h"

#include "api/agenda.h"
#include "api/recover.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "project/discovery.h"
#include "project/placement.h"
#include "schedule/alerts.h"
#include "schedule/heartbeat.h"

/* One `run --due`. */
typedef struct {
    Operation *op;
    Project *project;
    int64_t now_us; /* when it came. A firing after that is the next one's business */
    ScheduleSwitch *setting;
    ProjectSnapshot *snapshot;

    /* What the agenda was made from. */
    char *files;    /* the identities of croft.json, the switch and the assets' own files */
    char *database; /* its identity */
    json_t *attempts;
    const Agenda *agenda;
} Tick;

static void tick_clear(Tick *tick)
{
    g_clear_pointer(&tick->setting, schedule_switch_free);
    g_free(tick->files);
    g_free(tick->database);
    json_decref(tick->attempts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tick, tick_clear)

static bool require_plain(const RunRequest *request, GError **error)
{
    const RunOptions *options = &request->options;
    if (!selectors_are_given(&request->selectors) && !request->upstream && !request->only &&
        !options->rebuild && !options->allow_shrink && !options->reconcile && !options->fresh &&
        !options->from && !options->redo)
        return true;
    fail(error, PROBLEM_USAGE_ERROR, "--due chooses the assets itself, and runs them as they are");
    return problem_hint(
        *error, "Beside it, give only --dry-run, --no-wait, --quiet or a cap such as --max-requests.");
}

static bool tick_begin(Tick *tick, Operation *op, const RunRequest *request, ProjectUse use, GError **error)
{
    tick->op = op;
    tick->project = require_plain(request, error) ? operation_project(op, use, error) : NULL;
    if (!tick->project)
        return false;
    tick->project->policy.no_wait = request->no_wait;
    tick->now_us = clock_now_us();
    tick->setting = schedule_switch_load(tick->project);
    tick->attempts = ledger_get_all(tick->project->ledger, NOTE_ATTEMPTS);
    tick->database = file_identity(tick->project->database);
    op->consent.unattended = true;
    operation_set(op, "steps", json_array());
    return true;
}

static bool is_paused(const Tick *tick)
{
    return schedule_switch_state(tick->setting, tick->now_us) == SCHEDULES_PAUSED;
}

static void append_identity(GString *text, const char *root, const char *file)
{
    g_autofree char *path = g_build_filename(root, file, NULL);
    g_autofree char *identity = file_identity(path);
    g_string_append_printf(text, "%s %s\n", file, identity ? identity : "");
}

/* Files that assets import are left out: an edit there makes nothing due until a person has run it. */
static char *identify_files(const Tick *tick)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%d %" G_GINT64_FORMAT "\n", schedule_switch_state(tick->setting, tick->now_us),
                    schedule_switch_on_since_us(tick->setting, tick->now_us));
    append_identity(text, tick->project->root, "croft.json");
    g_autoptr(GError) told_later = NULL;
    g_autoptr(GPtrArray) files = asset_files_find(tick->project->root, &told_later);
    for (guint i = 0; files && i < files->len; i++)
        append_identity(text, tick->project->root, ((const AssetFile *)files->pdata[i])->file);
    return g_string_free(text, FALSE);
}

static char *basis_of(const Tick *tick)
{
    g_autofree char *attempts = json_print(tick->attempts);
    g_autofree char *all = g_strconcat(tick->files, attempts, tick->database, NULL);
    return hash_text(all);
}

static bool restrict_loading(const Tick *tick, GError **error)
{
    g_autoptr(States) states = warehouse_peek(tick->project->warehouse, error);
    if (states)
        tick->project->loadable =
            OPERATION_OWN(tick->op, attempts_loadable(tick->attempts, states), json_decref);
    return states != NULL;
}

static void read_agenda(Tick *tick, const Facts *facts)
{
    g_clear_pointer(&tick->attempts, json_decref);
    tick->agenda = agenda_read(tick->op, facts, tick->setting, tick->now_us, &tick->attempts);
}

static bool read_project(Tick *tick, GError **error)
{
    tick->snapshot = restrict_loading(tick, error) ? snapshot_to_read(tick->op, error) : NULL;
    if (tick->snapshot)
        read_agenda(tick, &tick->snapshot->facts);
    return tick->snapshot != NULL;
}

/* The snapshot keeps the states that the run began with, for the steps point into them. */
static bool read_agenda_again(Tick *tick, GError **error)
{
    g_free(tick->database);
    tick->database = file_identity(tick->project->database);
    Facts facts = tick->snapshot->facts;
    facts.states =
        OPERATION_OWN(tick->op, warehouse_peek(tick->project->warehouse, error), g_hash_table_unref);
    if (facts.states)
        read_agenda(tick, &facts);
    return facts.states != NULL;
}

static bool is_passed_over(const AgendaEntry *entry)
{
    return entry->due != DUE_NOT && entry->due != DUE_TO_RUN;
}

/* Ten minutes from now it is overdue. */
static void note_held(const Tick *tick, const AgendaEntry *entry)
{
    const char *name = entry->node->asset->name;
    g_autoptr(GError) left_for_later = NULL;
    g_autoptr(Lock) lock =
        entry->attempt->held_us ? NULL : project_try_asset(tick->project, name, &left_for_later);
    g_autoptr(Attempt) attempt = lock ? attempt_load(tick->project->ledger, name, entry->table) : NULL;
    if (attempt && !attempt_approves(attempt, entry->node->asset, entry->table)) {
        attempt->held_us = tick->now_us;
        attempt_save(attempt, tick->project, name);
    }
}

static void report_passed_over(const Tick *tick, RunResult *result)
{
    Operation *op = tick->op;
    Observer *observer = op->consent.observer;
    FOR_EACH (const AgendaEntry, entry, tick->agenda->entries) {
        if (!is_passed_over(entry))
            continue;
        StepResult *step = OPERATION_RESULT(op, StepResult);
        step->asset = entry->node->asset;
        step->status = STEP_SKIPPED;
        step->reason = OPERATION_OWN(op, agenda_skip_reason(tick->agenda, entry), g_free);
        step->problems = OPERATION_OWN(op, problems_new(), g_ptr_array_unref);
        step->rows = entry->table ? state_total_rows(entry->table) : 0;
        g_ptr_array_add(result->steps, step);
        if (observer->finished)
            observer->finished(observer, step);
        json_array_append_new(json_object_get(op->data, "steps"), step_to_json(step));
        if (entry->due == DUE_BUT_HELD) {
            agenda_entry_warn_held(entry, op->problems);
            note_held(tick, entry);
        }
    }
}

static bool carry_out(Tick *tick, const RunRequest *request, RunResult *result, GError **error)
{
    g_autoptr(Plan) plan = agenda_plan(tick->agenda);
    RunRequest unattended = *request;
    unattended.options.unattended = true;
    if (plan->items->len)
        *result = *run_carry_out(tick->op, &unattended, tick->snapshot, plan);
    report_passed_over(tick, result);
    return !plan->items->len || read_agenda_again(tick, error);
}

static bool is_at_rest(const Agenda *agenda)
{
    FOR_EACH (const AgendaEntry, entry, agenda->entries)
        if (entry->due != DUE_NOT || entry->running)
            return false;
    return true;
}

static void conclude(const Tick *tick, const Problem *failure)
{
    if (cancel_requested(tick->project->cancel) || problem_is(failure, PROBLEM_DB_BUSY))
        return;
    const Agenda *agenda = failure ? NULL : tick->agenda;
    AlertFacts given = {agenda, failure, tick->op->data, tick->now_us};
    if (!alerts_update(tick->project, &given, tick->op->problems) || !agenda || !is_at_rest(agenda))
        return;
    g_autofree char *basis = basis_of(tick);
    heartbeat_rest_until(tick->project, basis, tick->now_us, agenda->next_event_us);
}

const RunResult *api_run_due(Operation *op, const RunRequest *request, GError **error)
{
    g_auto(Tick) tick = {0};
    if (!tick_begin(&tick, op, request, PROJECT_TO_WRITE, error))
        return NULL;
    op->wants_data = true; /* for the alerts */
    operation_set(op, "runId", json_null());
    RunResult *result = OPERATION_RESULT(op, RunResult);
    result->steps = OPERATION_OWN(op, g_ptr_array_new(), g_ptr_array_unref);
    result->paused = is_paused(&tick);

    tick.files = identify_files(&tick);
    g_autofree char *basis = basis_of(&tick);
    if (!tick.project->config->schedules || heartbeat_beat(tick.project, basis, tick.now_us) ||
        result->paused)
        return result;
    bool done = recover_project(tick.project, error) && read_project(&tick, error) &&
                carry_out(&tick, request, result, error);
    conclude(&tick, *error);
    return done ? result : NULL;
}

const json_t *api_dry_run_due(Operation *op, const RunRequest *request, GError **error)
{
    g_auto(Tick) tick = {0};
    if (!tick_begin(&tick, op, request, PROJECT_TO_READ, error))
        return NULL;
    json_t *steps = json_object_get(op->data, "steps");
    if (!tick.project->config->schedules || is_paused(&tick))
        return steps;
    if (!read_project(&tick, error))
        return NULL;
    g_autoptr(Plan) plan = agenda_plan(tick.agenda);
    run_forecast(op, tick.snapshot, plan, &request->options);
    FOR_EACH (const AgendaEntry, entry, tick.agenda->entries) {
        g_autofree char *reason = is_passed_over(entry) ? agenda_skip_reason(tick.agenda, entry) : NULL;
        if (reason)
            json_array_append_new(steps, forecast_step_to_json(entry->node->asset, ACTION_SKIP, reason));
        if (entry->due == DUE_BUT_HELD)
            agenda_entry_warn_held(entry, op->problems);
    }
    return steps;
}
