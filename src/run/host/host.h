/* Runs an asset's code for a step, in a worker of its own.
 *
 * The step starts a job, and takes the worker's messages one at a time. Meanwhile a thread of the host's
 * copies what the code prints to the step's log, keeps the metrics of requests and tokens, and grants
 * requests against the run's cap; so the worker goes on while the step commits.
 *
 *     g_autoptr(Host) host = host_start(step, job, error);
 *     for (const json_t *message; host && host_next(host, &message, error);) {
 *         if (!message)
 *             return true;
 *         …
 *     }
 *     return false;
 *
 * Invariants:
 * - Messages arrive in the order sent, and all that were sent before a failure arrive before it.
 * - The timeout counts only time that the step spends in host_next without a sign of progress.
 * - Once the host is freed, no process that the code started is left. */
#pragma once

#include "run/host/responses.h"
#include "run/step.h"
#include "worker/worker.h"

typedef struct Host Host;

/* Fails with SECRET_MISSING. host_start checks this too; call it sooner to fail before asking a person. */
bool host_check_secrets(const Step *step, GError **error);

/* Starts Bun, for a step that has other work to do first. No asset code runs yet. NULL if it fails. */
Worker *host_warm_up(const Step *step);

/* `job` is an object, borrowed, which reaches run() of runtime/ingest.ts or runtime/transform/transform.ts as
 * it is. Fails if the code is no longer what the run began with. Takes `warm`, which may be NULL. */
Host *host_start(Step *step, const json_t *job, Worker *warm, GError **error);

/* Waits for a message: an object with a "type", which is the host's until the next call. `*message` is NULL
 * once run() has returned. Fails with what the code threw, TIMEOUT, INTERRUPTED or BUDGET_SPENT. */
bool host_next(Host *host, const json_t **message, GError **error);

/* Waits until host_next would return at once, and returns true; or until the monotonic time `until_us`, and
 * returns false. */
bool host_await(Host *host, int64_t until_us);

/* Settles the ask() that sent `question`, at any time after it came. Takes `value`; NULL is null. */
void host_answer(Host *host, const json_t *question, json_t *value);

/* Makes that ask() throw. Unless the code catches it, host_next then fails with this problem, placed at the
 * line of the asset's code that asked. */
void host_refuse(Host *host, const json_t *question, const Problem *problem);

/* Ends the worker if it still runs, takes the last of its log, and gives the step its warnings. */
void host_free(Host *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Host, host_free)
