/* Responders of one kind, and the requests that wait for them. They start as they are needed.
 *
 * A request waits no longer than the timeout, and then gets as long again to run. A responder is killed when
 * that is over, or when its client has gone. */
#pragma once

#include "api/operation.h"
#include "serve/listener.h"
#include "serve/responder.h"

typedef struct ResponderPool ResponderPool;

/* `project` must outlive it. */
ResponderPool *responder_pool_new(struct event_base *events, ResponderKind kind,
                                  const ProjectAddress *project);

/* Ends the responders, and waits until they have gone. */
void responder_pool_free(ResponderPool *pool);

void responder_pool_limit(ResponderPool *pool, int64_t most_responders, int64_t timeout_ms);

/* Starts a responder ahead of the first request. */
void responder_pool_warm_up(ResponderPool *pool);

/* Moves the bytes out of `body`: a query, with `call` NULL, or else the parameters of that call. */
void responder_pool_submit(ResponderPool *pool, Exchange *exchange, const Call *call, struct evbuffer *body);

/* Enforces the times. Call it several times a second. */
void responder_pool_tick(ResponderPool *pool);
