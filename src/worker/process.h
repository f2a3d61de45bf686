/* The worker as the operating system sees it. */
#pragma once

#include "base/problem.h"

typedef struct {
    pid_t pid; /* also its group's; not reaped before process_clear, so no other process can get it */
    int to_worker, from_worker, output; /* none of them blocks */
    int tripwire[2];
} Process;

typedef enum {
    PROCESS_TIED,    /* it is killed when croft dies */
    PROCESS_OFFLINE, /* the same, and it has no network */
    PROCESS_TRUSTED, /* it ends by itself when croft hangs up */
} ProcessMode;

/* Clear the process whether or not this succeeds. `test_words` is NULL, or as for worker_start_tests. */
bool process_start(Process *process, const char *root, Strings test_words, ProcessMode mode, GError **error);

/* Kills the whole group. */
void process_kill(const Process *process);

/* NULL while it runs; then how it ended, in words. */
char *process_ending(const Process *process);

/* Kills, reaps and closes. */
void process_clear(Process *process);
