#include "serve/responder_pool.h"

#include "base/duration.h"
#include "base/file.h"

#include <event2/bufferevent.h>
#include <signal.h>
#include <sys/wait.h>

enum {
    MOST_WAITING = 400,
    GRACE_US = 250 * 1000,         /* a query without a client that ends by then saves starting a responder */
    IDLE_US = 60 * G_USEC_PER_SEC, /* after which all but one give their memory back */
};

typedef struct {
    Exchange *exchange;
    const Call *call;
    struct evbuffer *body;
    int64_t since_us; /* that it waits, or runs */
} Job;

typedef struct {
    ResponderPool *pool;
    pid_t pid;
    struct bufferevent *stream;
    bool ready;
    Job *job;
    int64_t idle_since_us;
} Responder;

struct ResponderPool {
    struct event_base *events;
    ResponderKind kind;
    const ProjectAddress *project;
    int64_t most_responders, timeout_ms;
    GPtrArray *responders; /* the oldest is asked first, so that the others can fall idle */
    GQueue waiting;        /* of Job */
    GArray *ending;        /* of pid_t: not reaped yet */
};

static void job_free(Job *job)
{
    evbuffer_free(job->body);
    g_free(job);
}

static void job_fail(Job *job, HttpStatus status, GError **error)
{
    exchange_report(job->exchange, status, responder_command(job->call), error);
    job_free(job);
}

static void job_turn_away(Job *job, const char *why)
{
    g_autoptr(GError) error = NULL;
    fail(&error, PROBLEM_SERVE_UNAVAILABLE, "%s", why);
    job_fail(job, STATUS_UNAVAILABLE, &error);
}

/* One that is idle ends by itself, and tidies up. Returns its job, if it had one. */
static Job *responder_end(Responder *responder)
{
    ResponderPool *pool = responder->pool;
    Job *job = responder->job;
    if (job || !responder->ready)
        kill(responder->pid, SIGKILL);
    shutdown(bufferevent_getfd(responder->stream), SHUT_RDWR);
    bufferevent_free(responder->stream);
    g_array_append_val(pool->ending, responder->pid);
    g_ptr_array_remove(pool->responders, responder);
    g_free(responder);
    return job;
}

static void responder_assign(Responder *responder, Job *job)
{
    Frame frame = {.length = evbuffer_get_length(job->body),
                   .call = job->call ? (uint32_t)(job->call - CALLS) : 0};
    bufferevent_write(responder->stream, &frame, sizeof frame);
    bufferevent_write(responder->stream, evbuffer_pullup(job->body, -1), frame.length);
    job->since_us = g_get_monotonic_time();
    responder->job = job;
}

static void dispatch(ResponderPool *pool);

static void on_message(struct bufferevent *stream, void *data)
{
    Responder *responder = data;
    struct evbuffer *input = bufferevent_get_input(stream);
    Frame frame;
    if (evbuffer_copyout(input, &frame, sizeof frame) < (ssize_t)sizeof frame ||
        evbuffer_get_length(input) < sizeof frame + frame.length)
        return;
    evbuffer_drain(input, sizeof frame);
    Job *job = g_steal_pointer(&responder->job);
    if (job) {
        exchange_answer(job->exchange, (HttpStatus)frame.status, input);
        job_free(job);
    }
    evbuffer_drain(input, evbuffer_get_length(input));
    responder->ready = true;
    responder->idle_since_us = g_get_monotonic_time();
    dispatch(responder->pool);
}

/* A job never began if some of it is unsent, or unread: a socket that closes with bytes unread gives an
 * error, and not an end of file. A responder that dies as it starts takes a job with it, or they would be
 * started without end. */
static void on_death(struct bufferevent *stream, short what, void *data)
{
    Responder *responder = data;
    ResponderPool *pool = responder->pool;
    bool was_ready = responder->ready;
    bool never_began = evbuffer_get_length(bufferevent_get_output(stream)) || what & BEV_EVENT_ERROR;
    Job *job = responder_end(responder);
    if (job && never_began) {
        g_queue_push_head(&pool->waiting, job);
    } else if (job) {
        g_autoptr(GError) error = NULL;
        fail(&error, PROBLEM_QUERY_FAILED, "the process that worked on the request was killed");
        problem_hint(error, "If the machine ran out of memory, set `memoryLimit` in croft.json.");
        job_fail(job, STATUS_FAILED, &error);
    } else if (!was_ready && pool->waiting.length) {
        job_turn_away(g_queue_pop_head(&pool->waiting), "the process for the request died as it started");
    }
    dispatch(pool);
}

/* The server has one thread, and has loaded neither DuckDB nor a project, so it can fork without an exec. */
static bool start_responder(ResponderPool *pool)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    g_auto(Fd) own = ends[0];
    g_auto(Fd) other = ends[1];
    pid_t pid = fork();
    if (pid == 0)
        responder_main(pool->kind, pool->project, other);
    if (pid < 0)
        return false;
    evutil_make_socket_nonblocking(own);
    Responder *responder = g_new(Responder, 1);
    *responder = (Responder){
        pool, pid, .stream = bufferevent_socket_new(pool->events, g_steal_fd(&own), BEV_OPT_CLOSE_ON_FREE)};
    bufferevent_setcb(responder->stream, on_message, NULL, on_death, responder);
    bufferevent_enable(responder->stream, EV_READ);
    g_ptr_array_add(pool->responders, responder);
    return true;
}

/* A job goes to whichever responder is free first, and not to the one that was started for it. */
static void dispatch(ResponderPool *pool)
{
    guint starting = 0;
    FOR_EACH (Responder, responder, pool->responders) {
        starting += !responder->ready;
        if (responder->ready && !responder->job && pool->waiting.length &&
            responder_index < pool->most_responders)
            responder_assign(responder, g_queue_pop_head(&pool->waiting));
    }
    while (starting < pool->waiting.length && pool->responders->len < pool->most_responders &&
           start_responder(pool))
        starting++;
}

ResponderPool *responder_pool_new(struct event_base *events, ResponderKind kind,
                                  const ProjectAddress *project)
{
    ResponderPool *pool = g_new(ResponderPool, 1);
    *pool = (ResponderPool){events, kind, project, .responders = g_ptr_array_new(),
                            .ending = g_array_new(FALSE, FALSE, sizeof(pid_t))};
    return pool;
}

static void reap(ResponderPool *pool, int options)
{
    for (guint i = pool->ending->len; i-- > 0;)
        if (waitpid(g_array_index(pool->ending, pid_t, i), NULL, options) != 0)
            g_array_remove_index_fast(pool->ending, i);
}

void responder_pool_free(ResponderPool *pool)
{
    while (pool->responders->len) {
        Job *job = responder_end(pool->responders->pdata[0]);
        if (job)
            g_queue_push_head(&pool->waiting, job);
    }
    while (pool->waiting.length)
        job_turn_away(g_queue_pop_head(&pool->waiting), "the server is stopping");
    reap(pool, 0);
    g_array_unref(pool->ending);
    g_ptr_array_unref(pool->responders);
    g_free(pool);
}

void responder_pool_limit(ResponderPool *pool, int64_t most_responders, int64_t timeout_ms)
{
    pool->most_responders = most_responders;
    pool->timeout_ms = timeout_ms;
}

void responder_pool_warm_up(ResponderPool *pool)
{
    start_responder(pool);
}

void responder_pool_submit(ResponderPool *pool, Exchange *exchange, const Call *call, struct evbuffer *body)
{
    Job *job = g_memdup2(&(Job){exchange, call, evbuffer_new(), g_get_monotonic_time()}, sizeof(Job));
    evbuffer_add_buffer(job->body, body);
    if (pool->waiting.length >= MOST_WAITING)
        job_turn_away(job, "the server has too many requests waiting");
    else
        g_queue_push_tail(&pool->waiting, job);
    dispatch(pool);
}

static bool is_over(const ResponderPool *pool, const Job *job, int64_t now_us)
{
    int64_t age_us = now_us - job->since_us;
    return age_us > pool->timeout_ms * 1000 || (age_us > GRACE_US && exchange_is_abandoned(job->exchange));
}

static void time_out(ResponderPool *pool, Job *job)
{
    g_autofree char *timeout = duration_spell(pool->timeout_ms);
    g_autoptr(GError) error = NULL;
    if (exchange_is_abandoned(job->exchange))
        fail(&error, PROBLEM_TIMEOUT, "the client closed its end of the connection before the answer");
    else
        fail(&error, PROBLEM_TIMEOUT, "the %s was stopped after %s", responder_command(job->call), timeout);
    problem_hint(error, "Make the slow part an asset, or raise `serve.queryTimeoutMs` in croft.json.");
    job_fail(job, STATUS_TIMEOUT, &error);
}

void responder_pool_tick(ResponderPool *pool)
{
    int64_t now_us = g_get_monotonic_time();
    for (guint i = pool->responders->len; i-- > 0;) {
        Responder *responder = pool->responders->pdata[i];
        if (responder->job && is_over(pool, responder->job, now_us))
            time_out(pool, responder_end(responder));
        else if (i > 0 && responder->ready && !responder->job && now_us - responder->idle_since_us > IDLE_US)
            responder_end(responder);
    }
    for (GList *link = pool->waiting.head, *next; link; link = next) {
        next = link->next;
        if (!is_over(pool, link->data, now_us))
            continue;
        job_turn_away(link->data, "the server was busy for as long as the request could wait");
        g_queue_delete_link(&pool->waiting, link);
    }
    reap(pool, WNOHANG);
    dispatch(pool);
}
