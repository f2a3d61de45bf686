#include "serve/server.h"

#include "serve/admission.h"
#include "serve/due_runs.h"
#include "serve/routes.h"

enum {
    TICK_US = 100 * 1000,
    CALL_RESPONDERS = 2,
    CALL_TIMEOUT_MS = 30 * 1000, /* it may have to load edited assets, however short a query's time is */
};

struct Server {
    ServeClaim *claim;
    const Cancel *cancel;
    Address address;
    struct event_base *events;
    struct event *tick;
    Listener *listener;
    Backends backends;
    DueRuns *due_runs;
    bool stopping;
};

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
        const char *allowed = route->method == EVHTTP_REQ_GET ? "GET" : "POST";
        set_header(request, "Allow", allowed);
        fail(error, PROBLEM_USAGE_ERROR, "%s takes %s", route->path, allowed);
    } else {
        fail(error, PROBLEM_USAGE_ERROR, "there is nothing at this path");
    }
    problem_hint(*error, "The routes are GET /health, GET /status and POST /query; see `croft docs serve`.");
    return route ? STATUS_WRONG_METHOD : STATUS_NOT_FOUND;
}

static Right right_of(const Server *server, const char *authorization, GError **error)
{
    g_autoptr(GError) cannot_act = NULL;
    if (admit_token(authorization, serve_claim_acting_token(server->claim), &cannot_act))
        return RIGHT_TO_ACT;
    return admit_token(authorization, serve_claim_token(server->claim), error) ? RIGHT_TO_READ : RIGHT_NONE;
}

/* STATUS_OK for a request that its route is to answer. Load balancers ask for /health without a Host. */
static HttpStatus admit(Server *server, Admitted *admitted, const ServeConfig *config, GError **error)
{
    struct evhttp_request *request = admitted->http;
    const Route *route = admitted->route;
    const char *host = header(request, "Host"), *origin = header(request, "Origin");
    bool is_public = route && route->needs == RIGHT_NONE;
    if (((host || !is_public) && !admit_host(host, &server->address, config, error)) ||
        !admit_origin(origin, host, config, error))
        return STATUS_FORBIDDEN;
    if (origin && allow_page(request, origin) != STATUS_OK)
        return STATUS_NO_CONTENT;
    admitted->right = is_public ? RIGHT_NONE : right_of(server, header(request, "Authorization"), error);
    if (*error) {
        set_header(request, "WWW-Authenticate", "Bearer");
        return STATUS_UNAUTHORIZED;
    }
    if (!route || admitted->right >= route->needs)
        return check_route(request, route, error);
    fail(error, PROBLEM_SERVE_UNAUTHORIZED, "this token only reads");
    problem_hint(*error, "To run, preview or confirm, open the page with `croft ui`.");
    return STATUS_FORBIDDEN;
}

static void limit_pools(const Backends *backends, const ServeConfig *config)
{
    responder_pool_limit(backends->queries, config->max_concurrent, config->query_timeout_ms);
    responder_pool_limit(backends->quick_calls, CALL_RESPONDERS, CALL_TIMEOUT_MS);
    responder_pool_limit(backends->slow_calls, CALL_RESPONDERS,
                         MAX(config->query_timeout_ms, CALL_TIMEOUT_MS));
}

static void on_request(void *data, Exchange *exchange, struct evhttp_request *request)
{
    Server *server = data;
    const ServeConfig *config = serve_claim_config(server->claim);
    limit_pools(&server->backends, config);
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    Route found;
    const Route *route = path && route_find(path, &found) ? &found : NULL;
    Admitted admitted = {route, RIGHT_NONE, exchange, request};
    g_autoptr(GError) error = NULL;
    HttpStatus status = admit(server, &admitted, config, &error);
    if (route && status == STATUS_OK)
        route->answer(&server->backends, &admitted);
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
    responder_pool_tick(server->backends.queries);
    responder_pool_tick(server->backends.quick_calls);
    responder_pool_tick(server->backends.slow_calls);
    bool actions_ended = actions_tick(server->backends.actions, server->stopping);
    if (!server->stopping)
        due_runs_tick(server->due_runs);
    else if (due_runs_wind_down(server->due_runs) && actions_ended && listener_is_drained(server->listener))
        event_base_loopbreak(server->events);
}

static int listen_at(Address *address, const ServerPlace *place, const ServeConfig *config, GError **error)
{
    const char *host = place->host ? place->host : config->host;
    int fd = address_listen(address, host, (int)(place->port < 0 ? config->port : place->port), error);
    if (fd >= 0 || !place->or_free_port)
        return fd;
    g_clear_error(error);
    address_clear(address);
    *address = (Address){0};
    return address_listen(address, host, 0, error);
}

Server *server_open(Operation *op, const ServerPlace *place, GError **error)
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
                       .backends = {.queries = responder_pool_new(events, RESPONDER_QUERY, project),
                                    .quick_calls = responder_pool_new(events, RESPONDER_CALL, project),
                                    .slow_calls = responder_pool_new(events, RESPONDER_CALL, project),
                                    .actions = actions_new(project)},
                       .due_runs = due_runs_new(project)};
    limit_pools(&server->backends, config);
    int fd = listen_at(&server->address, place, config, error);
    if (fd < 0)
        return NULL;
    listener_accept(server->listener, fd);
    return serve_claim_announce(claim, server->address.url, error) ? g_steal_pointer(&server) : NULL;
}

void server_free(Server *server)
{
    listener_free(server->listener);
    responder_pool_free(server->backends.queries);
    responder_pool_free(server->backends.quick_calls);
    responder_pool_free(server->backends.slow_calls);
    actions_free(server->backends.actions);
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

ServerLink server_link(const Server *server)
{
    return serve_claim_link(server->claim, server->address.url);
}

void server_run(Server *server)
{
    responder_pool_warm_up(server->backends.queries);
    event_add(server->tick, &(struct timeval){.tv_usec = TICK_US});
    event_base_dispatch(server->events);
}
