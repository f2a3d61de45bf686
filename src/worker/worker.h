/* A worker: Bun running runtime/main.ts, in a session of its own.
 *
 * It reads messages from descriptor 3 and writes them to 4, as JSON objects with a "type", one to a line. Its
 * standard output and error share one pipe. The first message, "start", names its job.
 *
 * Invariants:
 * - Neither side waits for the other to read: what does not fit the pipe is sent by later calls of
 * worker_wait.
 * - Its process group dies when the worker ends, when it is freed, and when croft dies, however that happens.
 * - The thread that started a worker outlives it: Bun takes the end of that thread for the end of croft. */
#pragma once

#include "base/cancel.h"

typedef struct Worker Worker;

/* Starts it in the folder `root`, with croft's own environment. */
Worker *worker_start(const char *root, GError **error);

/* The same for a job that runs none of the user's code. If croft dies, this one lives on until it has wound
 * up what it began elsewhere. */
Worker *worker_start_trusted(const char *root, GError **error);

/* worker_start without a network: see worker/offline.h. */
Worker *worker_start_offline(const char *root, GError **error);

/* Starts `bun test` with these further words instead, also without a network, in which
 * runtime/testing/preload.ts speaks for it. */
Worker *worker_start_tests(const char *root, Strings words, GError **error);
void worker_free(Worker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Worker, worker_free)

/* Any thread may call these four. The first takes `message`; the second takes `value`. */
void worker_send(Worker *worker, json_t *message);
void worker_answer(Worker *worker, const json_t *question, json_t *value);
void worker_refuse(Worker *worker, const json_t *question, const Problem *problem);
void worker_kill(Worker *worker);

/* Returns the next message, or NULL after a moment without one. What the worker printed meanwhile is appended
 * to `output`. One thread waits at a time. */
json_t *worker_wait(Worker *worker, GString *output);

/* For a job whose output is of no use: the next message. NULL once the worker has ended or the time is over,
 * and with an error on a cancel. */
json_t *worker_await(Worker *worker, int timeout_s, const Cancel *cancel, GError **error);

/* NULL until the worker has ended and worker_wait has given all that it sent. Then how it ended: "exited with
 * status 3", "was killed by SIGSEGV". */
const char *worker_ending(const Worker *worker);

/* The problem that runtime/problem.ts describes, with its message on one line. */
Problem *worker_problem(const json_t *json);
