#include "serve/server.h"

#include "api/serve.h"
#include "serve/admission.h"
#include "serve/due_runs.h"
#include "serve/responder_pool.h"

enum {
    TICK_US = 100 * 1000,
    STATUS_TIMEOUT_MS = 30 * 1000, /* it may have to load edited assets, however short a query's time is */
};

struct Server {
    ServeClaim *claim;
    const Cancel *cancel;
    Address address;
    struct event_base *events;
    struct event *tick;
    Listener *listener;
    ResponderPool *queries, *statuses; /* apart, so that slow queries hide no status */
    DueRuns *due_runs;
    bool stopping;
};

typedef struct {
    const char *path, *command;
    enum evhttp_cmd_type method;
    const char *method_name;
    bool is_public;
    void (*answer)(Server *server, Exchange *exchange, struct evbuffer *body);
} Route;

static void answer_health(Server *server, Exchange *exchange, struct evbuffer *body)
{
    (void)server, (void)body;
    g_autoptr(GError) none = NULL;
    exchange_report(exchange, STATUS_OK, "health", &none);
}

static void answer_status(Server *server, Exchange *exchange, struct evbuffer *body)
{
    responder_pool_submit(server->statuses, exchange, body);
}

static void answer_query(Server *server, Exchange *exchange, struct evbuffer *body)
{
    responder_pool_submit(server->queries, exchange, body);
}

static const Route ROUTES[] = {
    {"/health", "health", EVHTTP_REQ_GET, "GET", .is_public = true, .answer = answer_health},
    {"/status", "status", EVHTTP_REQ_GET, "GET", .answer = answer_status},
    {"/query", "query", EVHTTP_REQ_POST, "POST", .answer = answer_query},
};

static const Route *find_route(struct evhttp_request *request)
{
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    for (size_t i = 0; i < G_N_ELEMENTS(ROUTES); i++)
        if (g_strcmp0(ROUTES[i].path, path) == 0)
            return &ROUTES[i];
    return NULL;
}

static const char *header(struct evhttp_request *request, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(request), name);
}

static void set_header(struct evhttp_request *request, const char *name, const char *value)
{
    evhttp_add_header(evhttp_request_get_output_headers(request), name, value);
}

/* A browser asks with OPTIONS, and without the token, before it sends a page's request. */
static HttpStatus allow_page(struct evhttp_request *request, const char *origin)
{
    set_header(request, "Access-Control-Allow-Origin", origin);
    set_header(request, "Access-Control-Expose-Headers", "Retry-After");
    set_header(request, "Vary", "Origin");
    if (evhttp_request_get_command(request) != EVHTTP_REQ_OPTIONS)
        return STATUS_OK;
    set_header(request, "Access-Control-Allow-Methods", "GET, POST");
    set_header(request, "Access-Control-Allow-Headers", "Authorization, Content-Type");
    set_header(request, "Access-Control-Max-Age", "600");
    return STATUS_NO_CONTENT;
}

static HttpStatus check_route(struct evhttp_request *request, const Route *route, GError **error)
{
    enum evhttp_cmd_type method = evhttp_request_get_command(request);
    if (route && route->method == (method == EVHTTP_REQ_HEAD ? EVHTTP_REQ_GET : method))
        return STATUS_OK;
    if (route) {
        set_header(request, "Allow", route->method_name);
        fail(error, PROBLEM_USAGE_ERROR, "%s takes %s", route->path, route->method_name);
    } else {
        fail(error, PROBLEM_USAGE_ERROR, "there is nothing at this path");
    }
    problem_hint(*error, "The routes are GET /health, GET /status and POST /query; see `croft docs serve`.");
    return route ? STATUS_WRONG_METHOD : STATUS_NOT_FOUND;
}

/* STATUS_OK for a request that its route is to answer. Load balancers ask for /health without a Host. */
static HttpStatus admit(Server *server, struct evhttp_request *request, const Route *route,
                        const ServeConfig *config, GError **error)
{
    const char *host = header(request, "Host"), *origin = header(request, "Origin");
    bool is_public = route && route->is_public;
    if (((host || !is_public) && !admit_host(host, &server->address, config, error)) ||
        !admit_origin(origin, host, config, error))
        return STATUS_FORBIDDEN;
    if (origin && allow_page(request, origin) != STATUS_OK)
        return STATUS_NO_CONTENT;
    if (is_public || admit_token(header(request, "Authorization"), serve_claim_token(server->claim), error))
        return check_route(request, route, error);
    set_header(request, "WWW-Authenticate", "Bearer");
    return STATUS_UNAUTHORIZED;
}

static void on_request(void *data, Exchange *exchange, struct evhttp_request *request)
{
    Server *server = data;
    const ServeConfig *config = serve_claim_config(server->claim);
    responder_pool_limit(server->queries, config->max_concurrent, config->query_timeout_ms);
    const Route *route = find_route(request);
    g_autoptr(GError) error = NULL;
    HttpStatus status = admit(server, request, route, config, &error);
    if (route && status == STATUS_OK)
        route->answer(server, exchange, evhttp_request_get_input_buffer(request));
    else if (error)
        exchange_report(exchange, status, route ? route->command : "serve", &error);
    else
        exchange_answer(exchange, status, NULL);
}

static void on_tick(evutil_socket_t fd, short what, void *data)
{
    (void)fd, (void)what;
    Server *server = data;
    if (!server->stopping && cancel_requested(server->cancel)) {
        server->stopping = true;
        serve_claim_withdraw(server->claim);
        listener_drain(server->listener);
    }
    responder_pool_tick(server->queries);
    responder_pool_tick(server->statuses);
    if (!server->stopping)
        due_runs_tick(server->due_runs);
    else if (due_runs_wind_down(server->due_runs) && listener_is_drained(server->listener))
        event_base_loopbreak(server->events);
}

Server *server_open(Operation *op, const char *host, int64_t port, GError **error)
{
    ServeClaim *claim = api_serve_claim(op, error);
    if (!claim)
        return NULL;
    const ProjectAddress *project = serve_claim_address(claim);
    const ServeConfig *config = serve_claim_config(claim);
    struct event_base *events = event_base_new();
    g_autoptr(Server) server = g_new(Server, 1);
    *server = (Server){.claim = claim,
                       .cancel = op->cancel,
                       .events = events,
                       .tick = event_new(events, -1, EV_PERSIST, on_tick, server),
                       .listener = listener_new(events, project, on_request, server),
                       .queries = responder_pool_new(events, RESPONDER_QUERY, project),
                       .statuses = responder_pool_new(events, RESPONDER_STATUS, project),
                       .due_runs = due_runs_new(project)};
    responder_pool_limit(server->queries, config->max_concurrent, config->query_timeout_ms);
    responder_pool_limit(server->statuses, 1, STATUS_TIMEOUT_MS);
    int fd = address_listen(&server->address, host ? host : config->host,
                            (int)(port < 0 ? config->port : port), error);
    if (fd < 0)
        return NULL;
    listener_accept(server->listener, fd);
    return serve_claim_announce(claim, server->address.url, error) ? g_steal_pointer(&server) : NULL;
}

void server_free(Server *server)
{
    listener_free(server->listener);
    responder_pool_free(server->queries);
    responder_pool_free(server->statuses);
    due_runs_free(server->due_runs);
    event_free(server->tick);
    event_base_free(server->events);
    address_clear(&server->address);
    g_free(server);
}

const Address *server_address(const Server *server)
{
    return &server->address;
}

void server_run(Server *server)
{
    responder_pool_warm_up(server->queries);
    event_add(server->tick, &(struct timeval){.tv_usec = TICK_US});
    event_base_dispatch(server->events);
}
