/* JSON-RPC messages, as the two live revisions of the Model Context Protocol have them. Up to 2025-11-25 a
 * client starts with `initialize`. From 2026-07-28 each request names its revision, and each result its type.
 * Neither needs this server to remember anything, so every request is read and answered by itself. */
#pragma once

#include "mcp/channel.h"

typedef enum {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_UNKNOWN_METHOD = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_INTERNAL_ERROR = -32603,
    RPC_UNSUPPORTED_REVISION = -32022,
} RpcError;

typedef struct {
    Channel *channel;
    json_t *json; /* owns the next three */
    json_t *id;   /* NULL for a notification */
    const char *method;
    json_t *params; /* an object, or NULL */
    bool stateless; /* it names its revision */
} RpcMessage;

/* NULL for a line that asks for nothing, or that it has answered with an error. */
RpcMessage *message_read(Channel *channel, const GString *line, bool too_long);
void message_free(RpcMessage *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RpcMessage, message_free)

/* Takes `result`. `structured`, unless NULL, is JSON that becomes its `structuredContent` byte for byte. */
void message_answer(const RpcMessage *request, json_t *result, const char *structured);
void message_refuse(const RpcMessage *request, RpcError code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Takes `params`. */
void message_notify(Channel *channel, const char *method, json_t *params);

/* Every revision that is served, newest first. */
json_t *revisions_to_json(void);

/* What `initialize` answers to a client that wants this one, which may be NULL. */
const char *revision_for_handshake(const char *wanted);

json_t *server_identity(void);
