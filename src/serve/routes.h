/* Which path leads where, and who may take it. */
#pragma once

#include "serve/actions.h"
#include "serve/responder_pool.h"

/* What the routes hand their requests to. The pools are apart, so that slow queries hide no status. */
typedef struct {
    ResponderPool *queries, *quick_calls, *slow_calls;
    Actions *actions;
} Backends;

typedef enum {
    RIGHT_NONE,
    RIGHT_TO_READ,
    RIGHT_TO_ACT,
} Right;

typedef struct Route Route;

/* A request that has been let in. */
typedef struct {
    const Route *route;
    Right right;
    Exchange *exchange;
    struct evhttp_request *http;
} Admitted;

struct Route {
    const char *path, *command;
    enum evhttp_cmd_type method;
    Right needs;
    void (*answer)(const Backends *backends, const Admitted *request);
    const Call *call; /* may be NULL */
};

/* Returns false if there is none. The route borrows `path`. */
bool route_find(const char *path, Route *route);
