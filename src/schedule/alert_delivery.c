#include "schedule/alert_delivery.h"

#include "base/fault.h"
#include "worker/worker.h"

enum {
    TIMEOUT_MS = 10 * 1000,
    WORKER_TIMEOUT_S = 30, /* for a worker that does not keep to the other */
};

GStrv alert_channels(const Config *config)
{
    GStrv channels = NULL;
    if (config->webhook)
        strings_add(&channels, "webhook");
    if (config->desktop)
        strings_add(&channels, "desktop");
    return channels;
}

static const char *webhook_url(const Project *project, GError **error)
{
    const char *secret = config_webhook_secret(project->config);
    if (!secret)
        return project->config->webhook;
    return secrets_require(project->secrets, secret, error) ? secrets_get(project->secrets, secret) : NULL;
}

static bool await_outcome(Worker *worker, const Cancel *cancel, GError **error)
{
    g_autoptr(json_t) message = worker_await(worker, WORKER_TIMEOUT_S, cancel, error);
    const char *refusal = json_get_text(message, "refusal");
    if (refusal)
        return fail(error, PROBLEM_ALERT_UNDELIVERED, "%s", refusal);
    if (message || *error)
        return message != NULL;
    return fail(error, PROBLEM_ALERT_UNDELIVERED, "the process that sends it %s",
                worker_ending(worker) ? worker_ending(worker) : "did not answer");
}

bool alert_deliver(const Project *project, const json_t *alert, GError **error)
{
    bool to_webhook = g_str_equal(json_get_text(alert, "channel"), "webhook");
    const char *url = to_webhook ? webhook_url(project, error) : NULL;
    g_autoptr(Worker) worker =
        !*error && fault_point("alert.send", error) ? worker_start(project->root, error) : NULL;
    if (!worker)
        return false;
    worker_send(worker, json_pack("{s:s, s:s, s:o, s:O, s:O, s:i}", "type", "start", "job", "alert", "url",
                                  json_text(url), "id", json_object_get(alert, "id"), "body",
                                  json_object_get(alert, "body"), "timeoutMs", TIMEOUT_MS));
    return await_outcome(worker, project->cancel, error);
}
