/* The runs, previews and confirmations that a person starts from the page. Each is the command itself, in a
 * child process. Its envelope stays for a while under an id, so that it outlasts a reload. */
#pragma once

#include "serve/listener.h"

typedef struct Actions Actions;

/* `project` must outlive it. */
Actions *actions_new(const ProjectAddress *project);
void actions_free(Actions *actions);

/* Each answers the exchange. While a command goes on, its `data` is {action, pid, running: true}. */
void actions_start(Actions *actions, Exchange *exchange, const char *command, const json_t *params);
void actions_report(Actions *actions, Exchange *exchange, const char *id);
void actions_interrupt(Actions *actions, Exchange *exchange, const char *id);

/* Call it several times a second. Returns whether all have ended. */
bool actions_tick(Actions *actions, bool winding_down);
