#include "serve/routes.h"

#include "serve/page_files.h"

#include <event2/keyvalq_struct.h>

static json_t *params_of(const Admitted *request)
{
    json_t *params = json_object();
    const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request->http));
    struct evkeyvalq pairs;
    if (query && evhttp_parse_query_str(query, &pairs) == 0) {
        for (const struct evkeyval *pair = pairs.tqh_first; pair; pair = pair->next.tqe_next)
            json_object_set_new(params, pair->key, json_text(pair->value));
        evhttp_clear_headers(&pairs);
    }
    json_object_set_new(params, "acting", json_boolean(request->right == RIGHT_TO_ACT));
    return params;
}

static void answer_health(const Backends *backends, const Admitted *request)
{
    (void)backends;
    g_autoptr(GError) none = NULL;
    exchange_report(request->exchange, STATUS_OK, "health", &none);
}

static void answer_file(const Backends *backends, const Admitted *request)
{
    (void)backends;
    page_files_answer(request->exchange, request->http, request->route->path);
}

static void answer_query(const Backends *backends, const Admitted *request)
{
    responder_pool_submit(backends->queries, request->exchange, NULL,
                          evhttp_request_get_input_buffer(request->http));
}

static void answer_call(const Backends *backends, const Admitted *request)
{
    const Call *call = request->route->call;
    g_autoptr(json_t) params = params_of(request);
    g_autofree char *text = json_print(params);
    struct evbuffer *body = evbuffer_new();
    evbuffer_add(body, text, strlen(text));
    responder_pool_submit(call->reads_rows ? backends->slow_calls : backends->quick_calls, request->exchange,
                          call, body);
    evbuffer_free(body);
}

static void start_action(const Backends *backends, const Admitted *request)
{
    g_autoptr(json_t) params = params_of(request);
    actions_start(backends->actions, request->exchange, request->route->command, params);
}

static void report_action(const Backends *backends, const Admitted *request)
{
    g_autoptr(json_t) params = params_of(request);
    actions_report(backends->actions, request->exchange, json_get_text(params, "action"));
}

static void interrupt_action(const Backends *backends, const Admitted *request)
{
    g_autoptr(json_t) params = params_of(request);
    actions_interrupt(backends->actions, request->exchange, json_get_text(params, "action"));
}

static const Route ROUTES[] = {
    {"/health", "health", EVHTTP_REQ_GET, RIGHT_NONE, .answer = answer_health},
    {"/query", "query", EVHTTP_REQ_POST, RIGHT_TO_READ, .answer = answer_query},
    {"/page/run", "run", EVHTTP_REQ_POST, RIGHT_TO_ACT, .answer = start_action},
    {"/page/preview", "preview", EVHTTP_REQ_POST, RIGHT_TO_ACT, .answer = start_action},
    {"/page/confirm", "confirm", EVHTTP_REQ_POST, RIGHT_TO_ACT, .answer = start_action},
    {"/page/result", "serve", EVHTTP_REQ_GET, RIGHT_TO_ACT, .answer = report_action},
    {"/page/interrupt", "serve", EVHTTP_REQ_POST, RIGHT_TO_ACT, .answer = interrupt_action},
};

bool route_find(const char *path, Route *route)
{
    *route = (Route){0};
    for (size_t i = 0; i < G_N_ELEMENTS(ROUTES); i++)
        if (g_str_equal(ROUTES[i].path, path))
            *route = ROUTES[i];
    for (const Call *call = CALLS; call->path && !route->path; call++)
        if (g_str_equal(call->path, path))
            *route = (Route){path,
                             call->command,
                             call->acts ? EVHTTP_REQ_POST : EVHTTP_REQ_GET,
                             call->acts ? RIGHT_TO_ACT : RIGHT_TO_READ,
                             answer_call,
                             call};
    if (page_files_have(path))
        *route = (Route){path, "serve", EVHTTP_REQ_GET, RIGHT_NONE, .answer = answer_file};
    return route->path != NULL;
}
