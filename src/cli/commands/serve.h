/* What `serve` and `ui` share. */
#pragma once

#include "cli/invocation.h"
#include "serve/server.h"

/* Fails with USAGE_ERROR for a --port that cannot be. `port` is negative if none was given. */
bool serve_read_port(const Invocation *call, int64_t *port, GError **error);

/* Tells where the page is, on standard error: with the acting token only if that is a terminal. */
void serve_show_page(const ServerLink *link);

/* Says where it listens, and serves until it is stopped. */
void serve_until_stopped(Invocation *call, Server *server);
