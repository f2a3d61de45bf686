/* `croft serve`: HTTP in front of api/, on one thread that never opens the project and never blocks.
 *
 *     listener → admission → a route → a pool → a responder, in a process of its own → api/
 *                                    → an action, which is a command in a child process */
#pragma once

#include "api/serve.h"
#include "serve/address.h"

typedef struct Server Server;

/* A NULL host and a negative port are those of croft.json. */
typedef struct {
    const char *host;
    int64_t port;
    bool or_free_port; /* if that one is taken */
} ServerPlace;

/* Listens, and writes .croft/serve.json. The operation must outlive the server. */
Server *server_open(Operation *op, const ServerPlace *place, GError **error);
void server_free(Server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_free)

const Address *server_address(const Server *server);
ServerLink server_link(const Server *server);

/* Serves until the operation is cancelled, and what is in flight then has ended. */
void server_run(Server *server);
