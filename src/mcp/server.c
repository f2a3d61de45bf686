#include "mcp/server.h"

#include "mcp/message.h"

enum {
    CALLS_AT_ONCE = 8,
    MOST_CALLS = 256, /* with those that wait for a thread */
    POLL_MS = 100,
    REPORT_GAP_US = 250 * 1000,
    HEARTBEAT_US = 2 * G_USEC_PER_SEC, /* a client may give up on a call that it hears nothing of */
    LAST_CALLS_US = 5 * G_USEC_PER_SEC,
    LIST_LIFE_MS = 3600 * 1000,
};

typedef struct {
    const Toolset *toolset;
    Channel *channel;
    GThreadPool *threads;
    GMutex lock;      /* for `calls`, and for what each says of its progress */
    GPtrArray *calls; /* of ToolCall: those that have not ended */
} McpServer;

struct ToolCall {
    McpServer *server;
    RpcMessage *request;
    Cancel cancel;
    bool withdrawn; /* by the client, which then expects no answer */

    char *doing;
    bool has_news;
    int64_t reports, reported_us;
};

const Cancel *tool_call_cancel(const ToolCall *call)
{
    return &call->cancel;
}

/* With the lock held, so that no report can follow the call's answer. */
static void send_progress_if_due(ToolCall *call)
{
    json_t *token = json_object_get(json_object_get(call->request->params, "_meta"), "progressToken");
    int64_t now_us = g_get_monotonic_time();
    int64_t gap_us = !call->has_news ? HEARTBEAT_US : call->reports ? REPORT_GAP_US : 0;
    if (!(json_is_string(token) || json_is_number(token)) || call->withdrawn ||
        now_us - call->reported_us < gap_us)
        return;
    call->has_news = false;
    call->reported_us = now_us;
    message_notify(call->server->channel, "notifications/progress",
                   json_pack("{s:O, s:I, s:o}", "progressToken", token, "progress",
                             (json_int_t)++call->reports, "message",
                             json_text(call->doing ? call->doing : "working")));
}

void tool_call_report(ToolCall *call, const char *doing)
{
    g_mutex_lock(&call->server->lock);
    call->has_news |= g_strcmp0(call->doing, doing) != 0;
    string_set(&call->doing, doing);
    send_progress_if_due(call);
    g_mutex_unlock(&call->server->lock);
}

static void carry_out(gpointer task, gpointer data)
{
    ToolCall *call = task;
    McpServer *server = data;
    g_autoptr(RpcMessage) request = call->request;
    bool failed = true;
    g_autofree char *result =
        cancel_requested(&call->cancel)
            ? NULL
            : server->toolset->call(server->toolset->data, call, json_get_text(request->params, "name"),
                                    json_object_get(request->params, "arguments"), &failed);
    g_mutex_lock(&server->lock);
    g_ptr_array_remove(server->calls, call);
    g_mutex_unlock(&server->lock);

    /* Some clients show a model only the text, so that has the same JSON. */
    if (result && !call->withdrawn)
        message_answer(request,
                       json_pack("{s:[{s:s, s:o}], s:b}", "content", "type", "text", "text",
                                 json_text(result), "isError", failed),
                       result);
    else if (!call->withdrawn)
        message_refuse(request, RPC_INTERNAL_ERROR, "the server was stopped before this call began");
    g_free(call->doing);
    g_free(call);
}

static bool check_tool(const McpServer *server, const RpcMessage *request)
{
    g_auto(GStrv) names = strings_copy(NULL);
    FOR_EACH_JSON (tool, server->toolset->tools)
        strings_add(&names, json_get_text(tool, "name"));
    const char *name = json_get_text(request->params, "name");
    const json_t *arguments = json_object_get(request->params, "arguments");
    g_autofree char *known = strings_join(STRINGS(names), ", ");
    if (!name || !strings_contain(STRINGS(names), name))
        message_refuse(request, RPC_INVALID_PARAMS, "there is no tool `%.100s`; the tools are %s",
                       name ? name : "", known);
    else if (arguments && !json_is_object(arguments) && !json_is_null(arguments))
        message_refuse(request, RPC_INVALID_PARAMS, "`arguments` must be an object");
    else
        return true;
    return false;
}

/* With the lock held. */
static ToolCall *find_call(const McpServer *server, const json_t *id)
{
    FOR_EACH (ToolCall, call, server->calls)
        if (json_equal(call->request->id, id) && !call->withdrawn)
            return call;
    return NULL;
}

static void start_call(McpServer *server, RpcMessage **request)
{
    if (!check_tool(server, *request))
        return;
    g_mutex_lock(&server->lock);
    if (find_call(server, (*request)->id)) {
        message_refuse(*request, RPC_INVALID_REQUEST, "a call with this id has not ended yet");
    } else if (server->calls->len >= MOST_CALLS) {
        message_refuse(*request, RPC_INTERNAL_ERROR, "%d calls are waiting; let some of them end first",
                       MOST_CALLS);
    } else {
        ToolCall *call = g_new(ToolCall, 1);
        *call = (ToolCall){server, g_steal_pointer(request), .reported_us = g_get_monotonic_time()};
        g_ptr_array_add(server->calls, call);
        g_thread_pool_push(server->threads, call, NULL);
    }
    g_mutex_unlock(&server->lock);
}

static void withdraw_call(McpServer *server, const json_t *id)
{
    g_mutex_lock(&server->lock);
    ToolCall *call = find_call(server, id);
    if (call) {
        call->withdrawn = true;
        cancel_request(&call->cancel);
    }
    g_mutex_unlock(&server->lock);
}

/* For a result that stays the same for as long as this program does. */
static json_t *cacheable(const RpcMessage *request, json_t *result)
{
    if (request->stateless)
        json_object_update_new(result,
                               json_pack("{s:i, s:s}", "ttlMs", LIST_LIFE_MS, "cacheScope", "private"));
    return result;
}

/* NULL for a method that there is not. */
static json_t *result_of(const Toolset *toolset, const RpcMessage *request)
{
    if (g_str_equal(request->method, "initialize"))
        return json_pack("{s:s, s:{s:{}}, s:o, s:s}", "protocolVersion",
                         revision_for_handshake(json_get_text(request->params, "protocolVersion")),
                         "capabilities", "tools", "serverInfo", server_identity(), "instructions",
                         toolset->instructions);
    if (g_str_equal(request->method, "server/discover"))
        return cacheable(request, json_pack("{s:o, s:{s:{}}, s:s}", "supportedVersions", revisions_to_json(),
                                            "capabilities", "tools", "instructions", toolset->instructions));
    if (g_str_equal(request->method, "tools/list"))
        return cacheable(request, json_pack("{s:O}", "tools", toolset->tools));
    return g_str_equal(request->method, "ping") ? json_object() : NULL;
}

static void on_line(void *data, const GString *line, bool too_long)
{
    McpServer *server = data;
    g_autoptr(RpcMessage) message = message_read(server->channel, line, too_long);
    if (!message)
        return;
    json_t *result = NULL;
    if (!message->id) {
        if (g_str_equal(message->method, "notifications/cancelled"))
            withdraw_call(server, json_object_get(message->params, "requestId"));
    } else if (g_str_equal(message->method, "tools/call")) {
        start_call(server, &message);
    } else if ((result = result_of(server->toolset, message))) {
        message_answer(message, result, NULL);
    } else {
        message_refuse(message, RPC_UNKNOWN_METHOD, "there is no method `%.100s`", message->method);
    }
}

/* Returns whether any call is left. */
static bool report_progress(McpServer *server)
{
    g_mutex_lock(&server->lock);
    FOR_EACH (ToolCall, call, server->calls)
        send_progress_if_due(call);
    bool busy = server->calls->len > 0;
    g_mutex_unlock(&server->lock);
    return busy;
}

static bool is_wanted(const McpServer *server, const Cancel *stop)
{
    return !cancel_requested(stop) && !channel_is_broken(server->channel);
}

bool mcp_serve(const Toolset *toolset, const Cancel *stop, GError **error)
{
    g_autoptr(Channel) channel = channel_open(error);
    if (!channel)
        return false;
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    McpServer server = {toolset, channel, .calls = calls};
    g_mutex_init(&server.lock);
    server.threads = g_thread_pool_new(carry_out, &server, CALLS_AT_ONCE, FALSE, NULL);
    while (is_wanted(&server, stop) && channel_receive(channel, POLL_MS, on_line, &server))
        report_progress(&server);

    /* A script may pipe its requests in, and read the answers afterwards. */
    int64_t deadline_us = g_get_monotonic_time() + LAST_CALLS_US;
    while (is_wanted(&server, stop) && report_progress(&server) && g_get_monotonic_time() < deadline_us)
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);

    g_mutex_lock(&server.lock);
    FOR_EACH (ToolCall, call, calls)
        cancel_request(&call->cancel);
    g_mutex_unlock(&server.lock);
    g_thread_pool_free(server.threads, FALSE, TRUE);
    g_mutex_clear(&server.lock);
    return true;
}
