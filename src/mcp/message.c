#include "mcp/message.h"

#include "base/limits.h"

#define META "io.modelcontextprotocol/"

/* All but the first have the handshake. */
static const char *const REVISIONS[] = {"2026-07-28", "2025-11-25", "2025-06-18",
                                        "2025-03-26", "2024-11-05", NULL};

json_t *revisions_to_json(void)
{
    return json_from_strings(REVISIONS);
}

const char *revision_for_handshake(const char *wanted)
{
    return wanted && strings_contain(REVISIONS + 1, wanted) ? wanted : REVISIONS[1];
}

json_t *server_identity(void)
{
    return json_pack("{s:s, s:s}", "name", "croft", "version", CROFT_VERSION);
}

static void send_json(Channel *channel, json_t *taken)
{
    g_autoptr(json_t) json = taken;
    g_autofree char *text = json_print(json);
    channel_send(channel, text);
}

void message_notify(Channel *channel, const char *method, json_t *params)
{
    send_json(channel, json_pack("{s:s, s:s, s:o}", "jsonrpc", "2.0", "method", method, "params", params));
}

static void send_error(const RpcMessage *request, RpcError code, const char *text, json_t *data)
{
    send_json(request->channel,
              json_pack("{s:s, s:O?, s:{s:i, s:o, s:o*}}", "jsonrpc", "2.0", "id", request->id, "error",
                        "code", code, "message", json_text(text), "data", data));
}

void message_refuse(const RpcMessage *request, RpcError code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    send_error(request, code, text, NULL);
}

void message_answer(const RpcMessage *request, json_t *result, const char *structured)
{
    if (request->stateless)
        json_object_update_new(result, json_pack("{s:s, s:{s:o}}", "resultType", "complete", "_meta",
                                                 META "serverInfo", server_identity()));
    g_autoptr(json_t) json =
        json_pack("{s:s, s:O, s:o}", "jsonrpc", "2.0", "id", request->id, "result", result);
    g_autofree char *text = json_print(json);
    if (!structured) {
        channel_send(request->channel, text);
        return;
    }
    text[strlen(text) - strlen("}}")] = '\0';
    g_autofree char *whole = g_strconcat(text, ",\"structuredContent\":", structured, "}}", NULL);
    channel_send(request->channel, whole);
}

void message_free(RpcMessage *message)
{
    json_decref(message->json);
    g_free(message);
}

/* A client waits for the id that it sent. Clients put it first or last, where it can be seen even if what
 * lies between cannot be read. */
static json_t *id_at_either_end(const GString *line)
{
    g_autoptr(GRegex) pattern = g_regex_new(
        "(?|^\\s*\\{\\s*(?:\"jsonrpc\"\\s*:\\s*\"2.0\"\\s*,\\s*)?\"id\"\\s*:\\s*(\\d+|\"[^\"]*\")\\s*,.*\\}\\s*$"
        "|,\\s*\"id\"\\s*:\\s*(\\d+|\"[^\"]*\")\\s*\\}\\s*$)",
        G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *id = g_regex_match(pattern, line->str, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    return id ? json_loads(id, JSON_DECODE_ANY, NULL) : NULL;
}

static bool parse(RpcMessage *message, const GString *line, bool too_long)
{
    json_error_t cause = {0};
    if (!too_long &&
        (message->json = json_loadb(line->str, line->len, JSON_DECODE_ANY | JSON_ALLOW_NUL, &cause)))
        return true;
    message->json = message->id = id_at_either_end(line);
    if (too_long)
        message_refuse(message, RPC_INVALID_REQUEST, "the message is longer than the limit of %d MiB",
                       LIMIT_SOURCE_BYTES >> 20);
    else
        message_refuse(message, RPC_PARSE_ERROR, "cannot read the line as JSON, at byte %d: %s",
                       cause.position, cause.text);
    return false;
}

static bool check_shape(RpcMessage *message)
{
    json_t *json = message->json, *id = json_object_get(json, "id");
    message->id = json_is_string(id) || json_is_number(id) ? id : NULL;
    message->method = json_get_text(json, "method");
    message->params = json_object_get(json, "params");
    if (!message->method && (json_object_get(json, "result") || json_object_get(json, "error")))
        return false; /* this server asks nothing, and an answer is never answered */

    const char *fault = !json_is_object(json) ? "a line holds one JSON object, and no batch"
                        : g_strcmp0(json_get_text(json, "jsonrpc"), "2.0") != 0 ? "`jsonrpc` must be \"2.0\""
                        : !message->method                                      ? "`method` must be a string"
                        : id && !message->id ? "`id` must be a string or a number"
                                             : NULL;
    if (fault) {
        message_refuse(message, RPC_INVALID_REQUEST, "%s", fault);
        return false;
    }
    if (!message->params || json_is_object(message->params) || json_is_null(message->params))
        return true;
    if (message->id)
        message_refuse(message, RPC_INVALID_PARAMS, "`params` must be an object");
    return false;
}

static bool check_revision(RpcMessage *request)
{
    const json_t *meta = json_object_get(request->params, "_meta");
    const char *revision = json_get_text(meta, META "protocolVersion");
    if (revision && !strings_contain(REVISIONS, revision)) {
        send_error(request, RPC_UNSUPPORTED_REVISION, "this revision of the protocol is not supported",
                   json_pack("{s:o, s:s}", "supported", revisions_to_json(), "requested", revision));
        return false;
    }
    request->stateless =
        g_strcmp0(revision, REVISIONS[0]) == 0 || g_str_equal(request->method, "server/discover");
    return true;
}

RpcMessage *message_read(Channel *channel, const GString *line, bool too_long)
{
    g_autoptr(RpcMessage) message = g_new0(RpcMessage, 1);
    message->channel = channel;
    bool valid =
        parse(message, line, too_long) && check_shape(message) && (!message->id || check_revision(message));
    return valid ? g_steal_pointer(&message) : NULL;
}
