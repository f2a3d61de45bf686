#include "run/host/host.h"

#include "base/cancel.h"
#include "base/fault.h"
#include "base/words.h"
#include "project/code_asset.h"
#include "run/host/log.h"
#include "run/host/meter.h"
#include "worker/worker.h"

enum {
    QUEUE_LENGTH = 1024, /* beyond it the worker waits for the step */
    GRACE_MS = 500,      /* for a worker that is over to save the answers in flight, and to exit */
};

struct Host {
    Step *step;
    Worker *worker;
    GThread *pump;
    Meter *meter;    /* the pump's; NULL unless it runs a transform */
    HostLog log;     /* the pump's */
    json_t *current; /* the step's */

    GMutex lock; /* guards all that follows */
    GCond changed;
    GQueue messages;
    Problems *warnings; /* the step gets them once the pump has ended */
    bool over;          /* no more messages are queued */
    Problem *failure;   /* why, unless run() returned */
    int64_t kill_at_us; /* once it is over */
    bool waiting;       /* the step is in host_next */
    int64_t quiet_us;   /* since when the code has owed a sign of progress; it may lie ahead */
};

static int64_t from_now_us(int64_t ms)
{
    return g_get_monotonic_time() + ms * 1000;
}

static void note_progress(Host *host, int64_t excused_ms)
{
    int64_t until_us = from_now_us(excused_ms);
    host->quiet_us = MAX(host->quiet_us, until_us);
}

/* The first ending counts. Takes `failure`, which may be NULL. */
static void conclude(Host *host, Problem *failure)
{
    g_autoptr(GError) owned = failure;
    if (host->over)
        return;
    host->over = true;
    host->failure = g_steal_pointer(&owned);
    host->kill_at_us = from_now_us(GRACE_MS);
    g_cond_broadcast(&host->changed);
}

/* Ends the step for a reason of croft's own, and tells the worker. Takes `reason`. */
static void stop(Host *host, Problem *reason)
{
    if (!host->over)
        worker_send(host->worker,
                    json_pack("{s:s, s:o}", "type", "stop", "problem", problem_to_json(reason)));
    conclude(host, reason);
}

static void grant(Host *host, const json_t *question)
{
    g_autoptr(GError) refusal = NULL;
    if (meter_grant(host->meter, &refusal))
        host_answer(host, question, NULL);
    else
        host_refuse(host, question, refusal);
}

/* For ctx.later(). */
static void read_duration(Host *host, const json_t *question)
{
    const char *text = json_get_text(question, "text");
    int64_t ms = 0;
    if (duration_parse(text, &ms)) {
        host_answer(host, question, json_integer(ms));
        return;
    }
    g_autoptr(GError) refusal = NULL;
    fail(&refusal, PROBLEM_ASSET_CODE_ERROR, "later() takes a length of time, and `%s` is none", text);
    problem_hint(refusal, "Write a number and a unit, as in later(\"10m\").");
    host_refuse(host, question, refusal);
}

/* The worker saves responses itself, and asks to pass the fault points around each save. */
static void pass_fault_point(Host *host, const json_t *question)
{
    g_autoptr(GError) fault = NULL;
    if (fault_point(json_get_text(question, "name"), &fault))
        host_answer(host, question, NULL);
    else
        host_refuse(host, question, fault);
}

static void count_usage(Metrics *metrics, const json_t *usage)
{
    metrics->requests += json_get_int(usage, "requests");
    metrics->replayed += json_get_int(usage, "replayed");
    metrics->tokens_in += json_get_int(usage, "tokensIn");
    metrics->tokens_out += json_get_int(usage, "tokensOut");
}

static Problem *reported_problem(const Host *host, const json_t *message)
{
    const Secrets *secrets = host->step->project->secrets;
    g_autoptr(json_t) json = secrets_redact_json(secrets, json_object_get(message, "problem"));
    Problem *problem = worker_problem(json);
    const Asset *asset = host->step->asset;
    bool thrown = problem_is(problem, PROBLEM_ASSET_CODE_ERROR);
    if (thrown && !json_get_text(json, "hint") && !json_get_bool(json, "own"))
        problem_hint(problem, "Correct the code; `croft logs %s%s` shows the stack and what it printed.",
                     asset->name, host->step->target->logs_flag);

    /* An SDK's error, or one from a call in tail position, has no frame of the user's. */
    const char *function = asset->code->has_each ? "each" : asset->code->has_map ? "map" : "rows";
    if (thrown && !problem_fields(problem)->file)
        problem_at(problem, asset->file, code_option_line(asset, function), 0);
    return problem;
}

static void handle(Host *host, json_t *message)
{
    const char *type = json_get_text(message, "type");
    if (g_str_equal(type, "usage")) {
        count_usage(&host->step->result.metrics, message);
        if (host->meter)
            meter_usage(host->meter, message);
    } else if (g_str_equal(type, "call")) {
        meter_call(host->meter, message);
    } else if (g_str_equal(type, "fault")) {
        pass_fault_point(host, message);
    } else if (g_str_equal(type, "warning")) {
        Problem *warning = reported_problem(host, message);
        problem_fields(warning)->severity = SEVERITY_WARNING;
        g_ptr_array_add(host->warnings, warning);
    } else if (host->over) {
        return;
    } else if (g_str_equal(type, "grant")) {
        grant(host, message);
    } else if (g_str_equal(type, "duration")) {
        read_duration(host, message);
    } else if (g_str_equal(type, "progress")) {
        note_progress(host, json_get_int(message, "waitMs"));
        if (json_object_get(message, "rowsIn"))
            host->step->result.metrics.rows_in = json_get_int(message, "rowsIn");
    } else if (g_str_equal(type, "done")) {
        conclude(host, NULL);
    } else if (g_str_equal(type, "failed")) {
        conclude(host, reported_problem(host, message));
    } else {
        g_queue_push_tail(&host->messages, json_incref(message));
        g_cond_broadcast(&host->changed);
        while (host->messages.length >= QUEUE_LENGTH && !host->over)
            g_cond_wait(&host->changed, &host->lock);
    }
}

static void enforce_stops(Host *host)
{
    int64_t timeout_ms = host->step->asset->code->timeout_ms;
    GError *reason = NULL;
    if (host->over) {
        if (g_get_monotonic_time() >= host->kill_at_us)
            worker_kill(host->worker);
    } else if (!cancel_check(host->step->project->cancel, &reason)) {
        stop(host, reason);
    } else if (host->waiting && host->messages.length == 0 && from_now_us(-timeout_ms) > host->quiet_us) {
        g_autofree char *timeout = duration_spell(timeout_ms);
        fail(&reason, PROBLEM_TIMEOUT,
             "the code made no progress for %s: no row came, and no request was answered", timeout);
        stop(host, reason);
    }
}

static Problem *crash_problem(const Host *host)
{
    const char *ending = worker_ending(host->worker);
    GError *crash = NULL;
    fail(&crash, PROBLEM_ASSET_CODE_ERROR, "the process that ran the code %s", ending);
    problem_hint(crash, "%s`croft logs %s%s` shows what it printed.",
                 g_str_has_suffix(ending, "SIGKILL") ? "The machine may have run out of memory. " : "",
                 host->step->asset->name, host->step->target->logs_flag);
    return crash;
}

static void *pump(void *data)
{
    Host *host = data;
    while (!worker_ending(host->worker)) {
        g_autoptr(json_t) message = worker_wait(host->worker, host->log.pending);
        host_log_flush(&host->log, false);
        g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&host->lock);
        if (message)
            handle(host, message);
        enforce_stops(host);
    }
    host_log_flush(&host->log, true);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&host->lock);
    conclude(host, crash_problem(host));
    return NULL;
}

bool host_check_secrets(const Step *step, GError **error)
{
    const Asset *asset = step->asset;
    FOR_EACH_STRING (name, asset->secrets) {
        if (secrets_require(step->project->secrets, name, error))
            continue;
        return !problem_fields(*error)->file &&
               problem_at(*error, asset->file,
                          code_option_line(asset, asset->code->database || asset->code->publish.database
                                                      ? "database"
                                                      : "secrets"),
                          0);
    }
    return true;
}

/* The worker loads the files as they are now, but the plan, the cost guard and the stored fingerprint go by
 * what they were. */
static bool check_sources(const Step *step, GError **error)
{
    const char *file = code_edited_source(step->asset->code->sources, step->project->root);
    return !file || step_fail_edited(file, error);
}

/* StepJob in runtime/step.ts. */
static json_t *start_message(const Step *step, Meter *meter, const json_t *job)
{
    const Asset *asset = step->asset;
    bool transform = asset->kind == ASSET_TRANSFORM;
    Rate rate = asset->code->rate_limit;
    json_t *limits = json_pack("{s:b}", "capped", false);
    if (meter)
        meter_describe(meter, limits);
    if (rate.count > 0)
        json_object_set_new(
            limits, "rate",
            json_pack("{s:I, s:I}", "count", (json_int_t)rate.count, "periodMs", (json_int_t)rate.period_ms));
    return json_pack("{s:s, s:s, s:o, s:b, s:o, s:o, s:o*, s:s, s:o, s:o*, s:s*, s:o?}",          //
                     "type", "start",                                                             //
                     "job", asset_kind_name(asset->kind),                                         //
                     "file", json_text(asset->file),                                              //
                     "preview", !step->target->durable,                                           //
                     "secrets", secrets_to_json(step->project->secrets, STRINGS(asset->secrets)), //
                     "limits", limits,                                                            //
                     "replay", transform ? responses_prepare(step) : NULL,                        //
                     "asset", asset->name,                                                        //
                     "runId", json_from_id(step->run->id.id),                                     //
                     "vars", json_deep_copy(step->project->config->variables),                    //
                     "relay", step->target->relay,                                                //
                     "step", json_deep_copy(job));
}

static Worker *start_worker(const Step *step, GError **error)
{
    return (step->target->relay ? worker_start_offline : worker_start)(step->project->root, error);
}

Worker *host_warm_up(const Step *step)
{
    g_autoptr(GError) met_again_by_host_start = NULL;
    return start_worker(step, &met_again_by_host_start);
}

Host *host_start(Step *step, const json_t *job, Worker *warm, GError **error)
{
    g_autoptr(Worker) started = warm;
    bool asks_later = step->asset->kind == ASSET_INGEST && step->run->options.allow_shrink;
    bool ready = cancel_check(step->project->cancel, error) &&
                 (asks_later || step_check_token(step, error)) && host_check_secrets(step, error) &&
                 check_sources(step, error);
    bool metered = ready && step->asset->kind == ASSET_TRANSFORM;
    g_autoptr(Meter) meter = metered ? meter_open(step, error) : NULL;
    if (!ready || (metered && !meter))
        return NULL;
    Worker *worker = started ? g_steal_pointer(&started) : start_worker(step, error);
    if (!worker)
        return NULL;
    worker_send(worker, start_message(step, meter, job));
    step_open_log(step);

    Host *host = g_new0(Host, 1);
    host->step = step;
    host->worker = worker;
    host->meter = g_steal_pointer(&meter);
    host->warnings = problems_new();
    host->log = (HostLog){.step = step, .pending = g_string_new(NULL)};
    g_mutex_init(&host->lock);
    g_cond_init(&host->changed);
    host->pump = g_thread_new("host", pump, host);
    return host;
}

bool host_next(Host *host, const json_t **message, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&host->lock);
    note_progress(host, 0);
    host->waiting = true;
    while (host->messages.length == 0 && !host->over)
        g_cond_wait(&host->changed, &host->lock);
    host->waiting = false;

    json_decref(host->current);
    *message = host->current = g_queue_pop_head(&host->messages);
    g_cond_broadcast(&host->changed);
    if (*message || !host->failure)
        return true;
    *error = g_error_copy(host->failure);
    responses_mention(host->step, *error);
    return false;
}

bool host_await(Host *host, int64_t until_us)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&host->lock);
    while (host->messages.length == 0 && !host->over)
        if (!g_cond_wait_until(&host->changed, &host->lock, until_us))
            return false;
    return true;
}

void host_answer(Host *host, const json_t *question, json_t *value)
{
    worker_answer(host->worker, question, value);
}

void host_refuse(Host *host, const json_t *question, const Problem *problem)
{
    worker_refuse(host->worker, question, problem);
}

void host_free(Host *host)
{
    GError *reason = NULL;
    fail(&reason, PROBLEM_INTERRUPTED, "the step is over");
    g_mutex_lock(&host->lock);
    /* Only code that pays has anything to save. */
    if (!host->over && !(host->step->asset->kind == ASSET_TRANSFORM && host->step->asset->requests))
        worker_kill(host->worker);
    stop(host, reason);
    g_mutex_unlock(&host->lock);

    g_thread_join(host->pump);
    problems_copy(host->step->result.problems, host->warnings);
    g_ptr_array_unref(host->warnings);
    worker_free(host->worker);
    g_clear_pointer(&host->meter, meter_close);
    g_string_free(host->log.pending, TRUE);
    json_decref(host->current);
    g_queue_clear_full(&host->messages, (GDestroyNotify)json_decref);
    g_clear_error(&host->failure);
    g_cond_clear(&host->changed);
    g_mutex_clear(&host->lock);
    g_free(host);
}
