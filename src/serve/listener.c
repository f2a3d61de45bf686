/* evhttp 2.1 tells of no connection before its first whole request, and words its own refusals in HTML. So
 * each connection is watched through its two buffers. A buffer's callback runs inside evhttp, and leaves
 * whatever would free the connection to the `review` event, which runs before the socket is polled again. */
#include "serve/listener.h"

#include "serve/refusal.h"

#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>

enum {
    MOST_CONNECTIONS = 1000,
    OTHER_FILES = 100, /* that the server may have open */

    FRAMING_BYTES = 1 << 20, /* of headers and chunks, beside the body */
    SMALL_BYTES = 64 << 10,  /* a request or an answer that the two limits below never refuse */
    ALL_RECEIVED_BYTES = 64 << 20,
    ALL_UNSENT_BYTES = 256 << 20,

    IDLE_S = 75, /* longer than proxies keep a connection */
    SEND_S = 60,
    LINGER_S = 3,
    DRAIN_S = 3,
};

typedef enum {
    PHASE_IDLE,
    PHASE_RECEIVING,
    PHASE_WORKING,
    PHASE_SENDING,
    PHASE_LINGERING, /* refused, and no longer evhttp's */
} Phase;

typedef struct {
    Listener *listener;
    GList link;
    Phase phase;
    struct bufferevent *stream;
    struct evhttp_connection *http; /* NULL until the first review */
    struct event *review, *deadline;
    struct event *discard; /* while it lingers */
    size_t received_bytes; /* since its last answer */
    Exchange *exchange;
} Connection;

struct Listener {
    struct event_base *events;
    const ProjectAddress *project;
    RequestHandler handle;
    void *data;
    struct evhttp *http;
    struct evhttp_bound_socket *socket; /* NULL once it drains */
    GQueue connections;                 /* in the order in which they were last answered */
    GHashTable *by_stream;
    guint most_connections;
    size_t received_bytes, unsent_bytes;
};

struct Exchange {
    const ProjectAddress *project;
    Connection *connection; /* NULL once that has closed */
    struct evhttp_request *request;
};

static void enter_phase(Connection *connection, Phase phase, int seconds)
{
    connection->phase = phase;
    if (phase == PHASE_WORKING)
        evtimer_del(connection->deadline);
    else
        evtimer_add(
            connection->deadline,
            (&(struct timeval){.tv_sec = connection->listener->socket ? seconds : MIN(seconds, DRAIN_S)}));
}

static void set_received(Connection *connection, size_t bytes)
{
    connection->listener->received_bytes += bytes - connection->received_bytes;
    connection->received_bytes = bytes;
}

/* The status that what it has received earns it; STATUS_OK while it is within the limits. */
static HttpStatus judge_size(const Connection *connection)
{
    if (connection->received_bytes > REQUEST_BODY_BYTES + FRAMING_BYTES)
        return STATUS_TOO_LARGE;
    bool crowded = connection->listener->received_bytes > ALL_RECEIVED_BYTES;
    return crowded && connection->received_bytes > SMALL_BYTES ? STATUS_UNAVAILABLE : STATUS_OK;
}

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *data)
{
    (void)input;
    Connection *connection = data;
    if (!change->n_added)
        return;
    set_received(connection, connection->received_bytes + change->n_added);
    if (connection->phase == PHASE_IDLE)
        enter_phase(connection, PHASE_RECEIVING, REQUEST_S);
    if (judge_size(connection) != STATUS_OK)
        event_active(connection->review, 0, 0);
}

static void on_output(struct evbuffer *output, const struct evbuffer_cb_info *change, void *data)
{
    (void)output;
    Connection *connection = data;
    connection->listener->unsent_bytes += change->n_added - change->n_deleted;
    if (change->n_added && connection->phase != PHASE_SENDING)
        event_active(connection->review, 0, 0);
}

static void connection_free(Connection *connection)
{
    if (connection->discard) {
        int fd = event_get_fd(connection->discard);
        event_free(connection->discard);
        close(fd);
    }
    g_queue_unlink(&connection->listener->connections, &connection->link);
    event_free(connection->review);
    event_free(connection->deadline);
    g_free(connection);
}

/* evhttp frees a request with its connection, unless it has parted the two. */
static void on_close(struct evhttp_connection *http, void *data)
{
    (void)http;
    Connection *connection = data;
    Exchange *exchange = connection->exchange;
    if (exchange && !evhttp_request_get_connection(exchange->request))
        evhttp_request_free(exchange->request);
    if (exchange)
        exchange->connection = NULL;
    struct evbuffer *output = bufferevent_get_output(connection->stream);
    evbuffer_remove_cb(bufferevent_get_input(connection->stream), on_input, connection);
    evbuffer_remove_cb(output, on_output, connection);
    connection->listener->unsent_bytes -= evbuffer_get_length(output);
    set_received(connection, 0);
    g_hash_table_remove(connection->listener->by_stream, connection->stream);
    if (connection->phase != PHASE_LINGERING)
        connection_free(connection);
}

/* The connection is what evhttp has its stream call back with. */
static void adopt(Connection *connection)
{
    if (connection->http)
        return;
    bufferevent_getcb(connection->stream, NULL, NULL, NULL, (void **)&connection->http);
    evhttp_connection_set_closecb(connection->http, on_close, connection);
}

static void drop(Connection *connection)
{
    adopt(connection);
    if (connection->phase == PHASE_LINGERING)
        connection_free(connection);
    else
        evhttp_connection_free(connection->http);
}

static void on_discard(evutil_socket_t fd, short what, void *data)
{
    (void)what;
    if (recv(fd, NULL, FRAMING_BYTES, MSG_TRUNC) <= 0)
        connection_free(data);
}

/* Closing on a client that is still sending would reset it before it reads the answer, so the socket stays
 * open for a moment. */
static void refuse(Connection *connection, HttpStatus status)
{
    int fd = fcntl(bufferevent_getfd(connection->stream), F_DUPFD_CLOEXEC, 0);
    g_autoptr(GString) response = refusal_response(connection->listener->project, status);
    if (fd < 0) {
        drop(connection);
        return;
    }
    send(fd, response->str, response->len, MSG_NOSIGNAL);
    enter_phase(connection, PHASE_LINGERING, LINGER_S);
    evhttp_connection_free(connection->http);
    event_del(connection->review);
    connection->discard =
        event_new(connection->listener->events, fd, EV_READ | EV_PERSIST, on_discard, connection);
    event_add(connection->discard, NULL);
}

static bool is_about_to_send(const Connection *connection, const char *text)
{
    return evbuffer_search(bufferevent_get_output(connection->stream), text, strlen(text), NULL).pos >= 0;
}

static void on_review(evutil_socket_t fd, short what, void *data)
{
    (void)fd, (void)what;
    Connection *connection = data;
    adopt(connection);
    HttpStatus status = judge_size(connection);
    if (connection->phase > PHASE_RECEIVING) {
        if (status == STATUS_TOO_LARGE)
            drop(connection);
        return;
    }
    if (is_about_to_send(connection, "<HTML>"))
        status = is_about_to_send(connection, " 413 ") ? STATUS_TOO_LARGE : STATUS_BAD_REQUEST;
    if (status != STATUS_OK)
        refuse(connection, status);
}

static void on_deadline(evutil_socket_t fd, short what, void *data)
{
    (void)fd, (void)what;
    Connection *connection = data;
    if (connection->phase == PHASE_RECEIVING)
        refuse(connection, STATUS_STALLED);
    else
        drop(connection);
}

/* The queues of the query processes hold fewer requests than there may be connections. */
static void make_room(Listener *listener)
{
    for (GList *link = listener->connections.head; link; link = link->next) {
        Connection *connection = link->data;
        if (connection->phase != PHASE_WORKING) {
            drop(connection);
            return;
        }
    }
}

static struct bufferevent *on_connect(struct event_base *events, void *data)
{
    Listener *listener = data;
    if (listener->connections.length >= listener->most_connections)
        make_room(listener);
    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){.listener = listener,
                               .link = {.data = connection},
                               .stream = bufferevent_socket_new(events, -1, 0),
                               .review = evtimer_new(events, on_review, connection),
                               .deadline = evtimer_new(events, on_deadline, connection)};
    bufferevent_set_max_single_write(connection->stream, FRAMING_BYTES);
    evbuffer_add_cb(bufferevent_get_input(connection->stream), on_input, connection);
    evbuffer_add_cb(bufferevent_get_output(connection->stream), on_output, connection);
    g_queue_push_tail_link(&listener->connections, &connection->link);
    g_hash_table_insert(listener->by_stream, connection->stream, connection);
    enter_phase(connection, PHASE_IDLE, REQUEST_S);
    event_active(connection->review, 0, 0);
    return connection->stream;
}

static void on_request(struct evhttp_request *request, void *data)
{
    Listener *listener = data;
    Connection *connection = g_hash_table_lookup(
        listener->by_stream, evhttp_connection_get_bufferevent(evhttp_request_get_connection(request)));
    connection->exchange = g_memdup2(&(Exchange){listener->project, connection, request}, sizeof(Exchange));
    enter_phase(connection, PHASE_WORKING, 0);
    /* The next request waits in the kernel until this one has its answer. */
    bufferevent_disable(connection->stream, EV_READ);
    listener->handle(listener->data, connection->exchange, request);
}

Listener *listener_new(struct event_base *events, const ProjectAddress *project, RequestHandler handle,
                       void *data)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){events,
                           project,
                           handle,
                           data,
                           evhttp_new(events),
                           .by_stream = g_hash_table_new(NULL, NULL),
                           .most_connections =
                               MIN(MOST_CONNECTIONS, MAX(files.rlim_cur, OTHER_FILES * 2UL) - OTHER_FILES)};
    evhttp_set_allowed_methods(listener->http, UINT16_MAX);
    evhttp_set_max_headers_size(listener->http, REQUEST_HEADERS_BYTES);
    evhttp_set_max_body_size(listener->http, REQUEST_BODY_BYTES);
    evhttp_set_bevcb(listener->http, on_connect, listener);
    evhttp_set_gencb(listener->http, on_request, listener);
    return listener;
}

void listener_free(Listener *listener)
{
    while (listener->connections.head)
        drop(listener->connections.head->data);
    evhttp_free(listener->http);
    g_hash_table_unref(listener->by_stream);
    g_free(listener);
}

void listener_accept(Listener *listener, int fd)
{
    unsigned options = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC;
    listener->socket = evhttp_bind_listener(listener->http,
                                            evconnlistener_new(listener->events, NULL, NULL, options, 0, fd));
}

void listener_drain(Listener *listener)
{
    evhttp_del_accept_socket(listener->http, g_steal_pointer(&listener->socket));
    for (GList *link = listener->connections.head, *next; link; link = next) {
        next = link->next;
        Connection *connection = link->data;
        if (connection->phase == PHASE_IDLE)
            drop(connection);
        else
            enter_phase(connection, connection->phase, DRAIN_S);
    }
}

bool listener_is_drained(const Listener *listener)
{
    return !listener->socket && listener->connections.length == 0;
}

static void on_sent(struct evhttp_request *request, void *data)
{
    (void)request;
    Connection *connection = data;
    set_received(connection, evbuffer_get_length(bufferevent_get_input(connection->stream)));
    if (connection->received_bytes)
        enter_phase(connection, PHASE_RECEIVING, REQUEST_S);
    else
        enter_phase(connection, PHASE_IDLE, connection->listener->socket ? IDLE_S : 0);
}

static void send_answer(Connection *connection, struct evhttp_request *request, HttpStatus status,
                        const char *type, struct evbuffer *body)
{
    Listener *listener = connection->listener;
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", type);
    evhttp_add_header(headers, "Cache-Control", "no-store");
    evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
    if (status == STATUS_UNAVAILABLE)
        evhttp_add_header(headers, "Retry-After", RETRY_AFTER_S);
    if (!listener->socket)
        evhttp_add_header(headers, "Connection", "close");
    connection->exchange = NULL;
    g_queue_unlink(&listener->connections, &connection->link);
    g_queue_push_tail_link(&listener->connections, &connection->link);
    enter_phase(connection, PHASE_SENDING, SEND_S);
    evhttp_request_set_on_complete_cb(request, on_sent, connection);
    bool has_body = evhttp_request_get_command(request) != EVHTTP_REQ_HEAD;
    evhttp_send_reply(request, (int)status, http_reason(status), has_body ? body : NULL);
    /* evhttp listens for a hangup meanwhile, and would drop the answer to a client that has only shut its
     * end. */
    bufferevent_disable(connection->stream, EV_READ);
}

static void answer_as(Exchange *exchange, HttpStatus status, const char *type, struct evbuffer *body)
{
    Connection *connection = exchange->connection;
    size_t length = body ? evbuffer_get_length(body) : 0;
    if (connection && length > SMALL_BYTES && connection->listener->unsent_bytes > ALL_UNSENT_BYTES) {
        g_autoptr(GError) error = NULL;
        fail(&error, PROBLEM_SERVE_UNAVAILABLE, "too many large answers are waiting for their clients");
        problem_hint(error, "Try again in a moment.");
        exchange_report(exchange, STATUS_UNAVAILABLE, "serve", &error);
        return;
    }
    if (connection)
        send_answer(connection, exchange->request, status, type, body);
    g_free(exchange);
}

void exchange_answer(Exchange *exchange, HttpStatus status, struct evbuffer *json)
{
    answer_as(exchange, status, JSON_TYPE, json);
}

void exchange_send(Exchange *exchange, HttpStatus status, const char *type, const char *bytes, size_t length)
{
    struct evbuffer *body = evbuffer_new();
    evbuffer_add(body, bytes, length);
    answer_as(exchange, status, type, body);
    evbuffer_free(body);
}

void exchange_report(Exchange *exchange, HttpStatus status, const char *command, GError **error)
{
    g_autoptr(GString) text = http_envelope(exchange->project, command, error);
    exchange_send(exchange, status, JSON_TYPE, text->str, text->len);
}

bool exchange_is_abandoned(const Exchange *exchange)
{
    return !exchange->connection ||
           poll(&(struct pollfd){bufferevent_getfd(exchange->connection->stream), .events = POLLRDHUP}, 1,
                0) > 0;
}
