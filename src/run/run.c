#include "run/run.h"

#include "base/cancel.h"
#include "base/clock.h"
#include "project/placement.h"
#include "run/execute.h"
#include "run/kinds.h"
#include "run/progress_note.h"
#include "run/small_steps.h"
#include "run/step_attempt.h"

enum {
    WAKE_US = 20 * 1000,
    TICK_US = 100 * 1000
};

typedef struct {
    const PlanItem *item;
    Step *step;
    Lock *lock;
    int64_t clock_us; /* when its turn came, as schedules count */
    bool started;
    bool in_database; /* all of its work is DuckDB's */
    bool small;       /* that, and on small tables */
    bool locked_out;  /* another run is building its asset */
    bool ended;       /* as far as the scheduling thread knows */
} Task;

/* What a step's thread tells the scheduling thread: that it has ended, or that it has a question. */
typedef struct {
    Task *ended;
    const Impact *impact;
    ProblemCode code;
    GError **error;
    GAsyncQueue *answered;
} Event;

typedef struct {
    RunContext context; /* first, so that a step's question finds its way here */
    Consent *consent;
    Run *result;
    ProgressNote *note;
    Facts facts; /* with the states that this run has written */
    json_t *failed_before, *attempts;

    Task *tasks; /* by node index; without a step for an asset that is not in the plan */
    guint first_open;
    int running, running_in_database, most_in_database;
    bool holding;
    SmallSteps small_steps;
    GPtrArray *threads; /* each does step after step, since a new one has to fill the allocators' caches */
    GAsyncQueue *ready; /* of Task, for the threads; one without a step ends the thread that takes it */
    GAsyncQueue *events;
} Scheduler;

static bool ask(RunContext *run, const Impact *impact, ProblemCode code, GError **error)
{
    g_autoptr(GAsyncQueue) answered = g_async_queue_new();
    Event question = {.impact = impact, .code = code, .error = error, .answered = answered};
    g_async_queue_push(((Scheduler *)run)->events, g_memdup2(&question, sizeof question));
    g_async_queue_pop(answered);
    return *error == NULL;
}

static void record(Scheduler *scheduler, const Step *step)
{
    Project *project = scheduler->context.project;
    g_autoptr(json_t) json = step_to_json(&step->result);
    g_autofree char *run_id = g_strdup_printf("%" G_GINT64_FORMAT, scheduler->result->id);
    json_t *problems = json_array();
    FOR_EACH (const Problem, problem, step->result.problems)
        json_array_append_new(problems, problem_to_json(problem));
    json_object_set_new(json, "runId", json_string(run_id));
    json_object_set_new(json, "finishedUs", json_integer(g_get_real_time()));
    json_object_set_new(json, "problems", problems);
    bool durable = step->target->durable;
    if (!durable)
        json_object_set_new(json, "preview", json_true());
    g_autoptr(json_t) redacted = secrets_redact_json(project->secrets, json);
    ledger_run_step(project->ledger, scheduler->result->id, redacted, durable);
}

static void note_attempt(const Scheduler *scheduler, const Task *task)
{
    const Step *step = task->step;
    if (task->started || step->result.idle ||
        (step->run->options.unattended && step->result.status == STEP_FAILED))
        step_note_attempt(step, task->item, scheduler->attempts, task->clock_us);
}

static void end(Scheduler *scheduler, Task *task)
{
    Step *step = task->step;
    Observer *observer = scheduler->consent->observer;
    Ledger *ledger = scheduler->context.project->ledger;
    task->ended = true;
    step->result.rows = step->state ? state_total_rows(step->state) : 0;
    if (step->result.status == STEP_SKIPPED && step_succeeded(&step->result)) {
        note_attempt(scheduler, task);
        if (json_object_get(scheduler->failed_before, step->asset->name) && step->target->durable)
            ledger_forget_failure(ledger, step->asset->name);
        return;
    }
    /* Two commits: on a full disk the attempt may fit where the history does not, and schedules go by it. */
    note_attempt(scheduler, task);
    record(scheduler, step);
    if (observer->finished)
        observer->finished(observer, &step->result);
}

static void skip(Scheduler *scheduler, Task *task, char *reason)
{
    task->step->result.status = STEP_SKIPPED;
    task->step->result.reason = reason;
    end(scheduler, task);
}

static gpointer work(gpointer data)
{
    const Scheduler *scheduler = data;
    for (Task *task; (task = g_async_queue_pop(scheduler->ready))->step;) {
        step_execute(task->step, scheduler->context.plan, task->item);
        g_async_queue_push(scheduler->events, g_memdup2(&(Event){.ended = task}, sizeof(Event)));
    }
    return NULL;
}

static void hand_to_thread(Scheduler *scheduler, Task *task)
{
    g_async_queue_push(scheduler->ready, task);
    if (++scheduler->running > (int)scheduler->threads->len)
        g_ptr_array_add(scheduler->threads, g_thread_new("step", work, scheduler));
}

static void end_threads(const Scheduler *scheduler)
{
    Task none = {0};
    for (guint i = 0; i < scheduler->threads->len; i++)
        g_async_queue_push(scheduler->ready, &none);
    FOR_EACH (GThread, thread, scheduler->threads)
        g_thread_join(thread);
}

static void set_holding(Scheduler *scheduler, bool holding)
{
    if (!holding)
        small_steps_end(&scheduler->small_steps);
    if (holding != scheduler->holding)
        (holding ? warehouse_hold : warehouse_release)(scheduler->context.target->warehouse);
    scheduler->holding = holding;
}

static bool may_wait(const Scheduler *scheduler)
{
    return !scheduler->context.project->policy.no_wait && !scheduler->context.options.unattended;
}

static void refuse_to_wait(Scheduler *scheduler, Task *task)
{
    if (scheduler->context.options.unattended) {
        skip(scheduler, task, g_strdup(TAKEN_REASON));
        return;
    }
    g_autoptr(GError) error = NULL;
    fail(&error, PROBLEM_ASSET_BUSY, "another croft command is building `%s`", task->step->asset->name);
    step_fail(task->step, &error);
    end(scheduler, task);
}

static void try_to_start(Scheduler *scheduler, Task *task)
{
    Step *step = task->step;
    const Config *config = step->project->config;
    if (scheduler->running >= config->concurrency ||
        (task->in_database && scheduler->running_in_database >= scheduler->most_in_database) ||
        (task->small && scheduler->running > 0 && small_steps_must_drain(&scheduler->small_steps)))
        return;
    g_autoptr(GError) error = NULL;
    task->lock = project_try_asset(step->project, step->asset->name, &error);
    task->clock_us = clock_now_us();
    if (task->lock && step->run->options.unattended && !step_claim_attempt(step, task->item, &error))
        g_clear_pointer(&task->lock, lock_release);
    task->locked_out = !task->lock;
    step->unapproved = task->lock && step->run->by_agent && !step_is_approved(step);
    if (error) {
        step_fail(step, &error);
        end(scheduler, task);
    } else if (!task->lock && !may_wait(scheduler)) {
        refuse_to_wait(scheduler, task);
    } else if (task->lock) {
        scheduler->running_in_database += task->in_database;
        set_holding(scheduler, scheduler->holding || task->in_database);
        (task->small ? small_steps_add : small_steps_end)(&scheduler->small_steps);
        step->result.status = STEP_RUNNING;
        step->result.started_us = g_get_monotonic_time();
        task->started = true;
        hand_to_thread(scheduler, task);
    }
}

/* Ends the step here if it needs no lock and no thread. */
static bool settle(Scheduler *scheduler, Task *task)
{
    Step *step = task->step;
    const Asset *asset = step->asset;
    const TableState *state = g_hash_table_lookup(scheduler->facts.states, asset->name);
    step->state = state ? state_ref(state) : state_new(asset->name);
    task->clock_us = clock_now_us();
    if (asset_is_broken(asset)) {
        problems_copy(step->result.problems, asset->problems);
        step->result.status = STEP_FAILED;
        step->result.reason = g_strdup(problems_first_error(asset->problems)->message);
        end(scheduler, task);
        return true;
    }
    if (!may_wait(scheduler) && project_is_building(step->project, asset->name)) {
        refuse_to_wait(scheduler, task);
        return true;
    }
    FOR_EACH (const Node, needed, task->item->node->needs) {
        const Step *before = scheduler->tasks[needed->index].step;
        if (before && !step_succeeded(&before->result)) {
            skip(scheduler, task,
                 g_strdup_printf("needs %s, which %s", needed->asset->name,
                                 before->result.status == STEP_FAILED ? "failed" : "was skipped"));
            return true;
        }
        if (before ? before->coverage.partial
                   : strings_contain(step->target->partial_tables, needed->asset->name))
            strings_add(&step->coverage.partial_needs, needed->asset->name);
    }
    FOR_EACH_STRING (input, asset->inputs)
        step->coverage.partial |= strings_contain(STRINGS(step->coverage.partial_needs), input);
    g_autoptr(Verdict) verdict = plan_verdict(scheduler->context.plan, task->item, &scheduler->facts);
    task->in_database = step_kind(asset->kind)->in_database || verdict->action == ACTION_CHECK;
    task->small = task->in_database && small_steps_include(asset, scheduler->facts.states);
    if (verdict->action != ACTION_SKIP)
        return false;
    problems_copy(step->result.problems, verdict->problems);
    step->result.idle = true;
    skip(scheduler, task, verdict_reason(verdict));
    return true;
}

static bool needs_have_ended(const Scheduler *scheduler, const Node *node)
{
    FOR_EACH (const Node, needed, node->needs)
        if (scheduler->tasks[needed->index].step && !scheduler->tasks[needed->index].ended)
            return false;
    return true;
}

static bool runs_only_small_steps(const Scheduler *scheduler)
{
    int64_t earliest_us = g_get_monotonic_time() - SMALL_STEP_US;
    for (guint i = scheduler->first_open; i < scheduler->context.graph->nodes->len; i++) {
        const Task *task = &scheduler->tasks[i];
        if (task->started && !task->ended && (!task->small || task->step->result.started_us < earliest_us))
            return false;
    }
    return true;
}

/* Moves every step that can move. Returns whether any has yet to end. */
static bool advance(Scheduler *scheduler)
{
    if (!runs_only_small_steps(scheduler))
        small_steps_end(&scheduler->small_steps);
    guint count = scheduler->context.graph->nodes->len;
    for (guint i = scheduler->first_open; i < count; i++) {
        Task *task = &scheduler->tasks[i];
        bool waiting = task->step && !task->ended && !task->started;
        if (waiting && cancel_requested(scheduler->context.project->cancel))
            skip(scheduler, task, g_strdup("interrupted"));
        else if (waiting && needs_have_ended(scheduler, task->item->node) &&
                 (task->step->state || !settle(scheduler, task)))
            try_to_start(scheduler, task);
        if (i == scheduler->first_open && (!task->step || task->ended))
            scheduler->first_open++;
    }
    set_holding(scheduler, scheduler->running_in_database > 0);
    return scheduler->first_open < count;
}

static void handle(Scheduler *scheduler, const Event *event)
{
    Task *task = event->ended;
    if (!task) {
        set_holding(scheduler, false);
        consent_obtain(scheduler->consent, event->impact, event->code, event->error);
        g_async_queue_push(event->answered, scheduler);
        return;
    }
    Step *step = task->step;
    step->result.duration_ms = (g_get_monotonic_time() - step->result.started_us) / 1000;
    scheduler->running_in_database -= task->in_database;
    scheduler->running--;
    states_put(scheduler->facts.states, step->state);
    if (step->history)
        states_put(scheduler->facts.states, step->history);
    end(scheduler, task);
    g_clear_pointer(&task->lock, lock_release);
}

static void tick(const Scheduler *scheduler, Observer *observer)
{
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    guint left = 0;
    for (guint i = scheduler->first_open; i < scheduler->context.graph->nodes->len; i++) {
        const Task *task = &scheduler->tasks[i];
        left += task->step && !task->ended;
        if (!task->ended && (task->started || task->locked_out))
            g_ptr_array_add(shown, &task->step->result);
    }
    progress_note_update(scheduler->note, shown, left);
    if (observer->tick)
        observer->tick(observer, shown);
}

static void schedule(Scheduler *scheduler)
{
    Observer *observer = scheduler->consent->observer;
    int64_t ticked_us = g_get_monotonic_time();
    while (advance(scheduler)) {
        g_autofree Event *event = g_async_queue_timeout_pop(scheduler->events, WAKE_US);
        if (event)
            handle(scheduler, event);
        if (g_get_monotonic_time() - ticked_us >= TICK_US) {
            tick(scheduler, observer);
            ticked_us = g_get_monotonic_time();
        }
    }
    end_threads(scheduler);
}

static void gather_problems(const Scheduler *scheduler)
{
    Problems *problems = scheduler->result->problems;
    FOR_EACH (const Step, step, scheduler->result->steps) {
        if (step->result.status == STEP_OK)
            problems_copy(problems, step->asset->problems);
        problems_copy(problems, step->result.problems);
    }
    consent_keep_first(scheduler->consent, problems);
    g_autoptr(GError) error = NULL;
    if (problems_exit(problems) != EXIT_INTERRUPTED &&
        !cancel_check(scheduler->context.project->cancel, &error))
        problems_take(problems, &error);
}

static void close_history(const Scheduler *scheduler, int64_t duration_ms)
{
    Run *run = scheduler->result;
    Ledger *ledger = scheduler->context.project->ledger;
    bool worth_keeping = !scheduler->context.options.unattended;
    FOR_EACH (const Step, step, run->steps)
        worth_keeping |= step->result.status != STEP_SKIPPED || step->result.asked;
    if (worth_keeping) {
        ledger_run_end(ledger, run->id, duration_ms, problems_exit(run->problems));
    } else {
        ledger_run_forget(ledger, run->id);
        run->id = 0;
    }
}

Run *run_plan(Project *project, const Facts *facts, const Plan *plan, const Target *target,
              const RunOptions *options, Consent *consent, const char *command)
{
    int64_t started_us = g_get_monotonic_time();
    g_autofree char *redacted = secrets_redact(project->secrets, command);
    Run *result = g_new(Run, 1);
    *result = (Run){ledger_run_begin(project->ledger, redacted),
                    g_ptr_array_new_with_free_func((GDestroyNotify)step_free), problems_new()};

    g_autoptr(ProgressNote) note = progress_note_new(project, result->id, redacted, !target->durable);
    g_autoptr(States) states = states_copy(facts->states);
    g_autoptr(json_t) failed_before = ledger_failures(project->ledger);
    g_autoptr(json_t) attempts = ledger_get_all(project->ledger, NOTE_ATTEMPTS);
    g_autoptr(json_t) engine_answers = json_object();
    g_autofree Task *tasks = g_new0(Task, facts->graph->nodes->len + 1);
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    g_autoptr(GAsyncQueue) ready = g_async_queue_new();
    g_autoptr(GAsyncQueue) events = g_async_queue_new();
    Scheduler scheduler = {
        .context = {.project = project,
                    .graph = facts->graph,
                    .plan = plan,
                    .engine_answers = engine_answers,
                    .lost_copies = facts->lost_copies,
                    .target = target,
                    .id = {result->id, g_get_real_time()},
                    .options = *options,
                    .confirming = consent_granted_asset(consent),
                    .by_agent = consent->by_agent,
                    .ask = ask},
        .consent = consent,
        .result = result,
        .note = note,
        .facts = {.graph = facts->graph,
                  .states = states,
                  .now_us = facts->now_us,
                  .timezone = facts->timezone,
                  .lost_copies = facts->lost_copies},
        .failed_before = failed_before,
        .attempts = attempts,
        .tasks = tasks,
        /* DuckDB uses every core for one large query, so more of them at once would only share memory; one
         * more fills the waits for the disk. Under a limit on that, each gets all of it. */
        .most_in_database = project->config->memory_limit ? 1 : duck_threads(project->duck) + 1,
        .small_steps = {project->duck},
        .threads = threads,
        .ready = ready,
        .events = events,
    };
    FOR_EACH (const PlanItem, item, plan->items) {
        Step *step = step_new(&scheduler.context, item->node->asset, item->named);
        tasks[item->node->index] = (Task){.item = item, .step = step};
        g_ptr_array_add(result->steps, step);
    }

    schedule(&scheduler);
    gather_problems(&scheduler);
    FOR_EACH (Step, step, result->steps) {
        step->run = NULL;
        step->target = NULL;
    }
    close_history(&scheduler, (g_get_monotonic_time() - started_us) / 1000);
    return result;
}

void run_free(Run *result)
{
    g_ptr_array_unref(result->steps);
    g_ptr_array_unref(result->problems);
    g_free(result);
}

GStrv run_remaining(const Run *result, const Graph *graph)
{
    g_autoptr(GHashTable) lost = g_hash_table_new(NULL, NULL);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    FOR_EACH (const Step, step, result->steps) {
        const Node *node = graph_find(graph, step->asset->name);
        bool failed = step->result.status == STEP_FAILED;
        FOR_EACH (const Node, needed, node->needs)
            failed |= g_hash_table_contains(lost, needed);
        if (failed)
            g_hash_table_add(lost, (gpointer)node);
        else if (!step_succeeded(&step->result))
            g_strv_builder_add(names, step->asset->name);
    }
    return g_strv_builder_end(names);
}
