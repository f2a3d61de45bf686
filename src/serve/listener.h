/* The listening socket and its connections. evhttp parses; this bounds what a client can cost.
 *
 * - A request arrives whole within a deadline, and its answer is taken within another.
 * - Each request has a size limit, and so have all unfinished requests, and all unsent answers, together.
 * - At the limit of connections, the one that has longest been of no use makes room.
 * - A request that is refused for any of that, or for being malformed, gets an envelope like any other. */
#pragma once

#include "api/operation.h"
#include "serve/http.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>

typedef struct Listener Listener;

/* A request that has arrived. Answering it frees it. */
typedef struct Exchange Exchange;

typedef void (*RequestHandler)(void *data, Exchange *exchange, struct evhttp_request *request);

/* `project` must outlive it. */
Listener *listener_new(struct event_base *events, const ProjectAddress *project, RequestHandler handle,
                       void *data);
void listener_free(Listener *listener);

/* Takes a socket that is listening. */
void listener_accept(Listener *listener, int fd);

/* Takes no more connections, closes the idle ones, and closes each of the others once it has its answer. */
void listener_drain(Listener *listener);
bool listener_is_drained(const Listener *listener);

/* Moves the bytes out of `json`, which may be NULL. */
void exchange_answer(Exchange *exchange, HttpStatus status, struct evbuffer *json);

/* Copies the bytes, which are of that media type. */
void exchange_send(Exchange *exchange, HttpStatus status, const char *type, const char *bytes, size_t length);

/* Answers with an envelope that has no data, and takes the error if there is one. */
void exchange_report(Exchange *exchange, HttpStatus status, const char *command, GError **error);

/* Whether the client has hung up. It must be answered all the same. */
bool exchange_is_abandoned(const Exchange *exchange);
