#include "cli/asking.h"

#include "cli/terminal/units.h"

Asking asking_begin(Invocation *call)
{
    Progress *progress = progress_new(call);
    Consent consent = {.observer = progress_observer(progress),
                       .cancel = call->cancel,
                       .grant = g_steal_pointer(&call->grant)};
    return (Asking){.call = call, .progress = progress, .consent = consent};
}

void asking_end(Asking *asking)
{
    Invocation *call = asking->call;
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) issued = consent_issue(&asking->consent, call->project->ledger, STRINGS(call->words),
                                             STRINGS(asking->remaining), &error);
    if (error)
        problems_take(call->problems, &error);
    if (issued) {
        const char *token = json_get_text(issued, "token");
        g_autofree char *command = g_strconcat("croft confirm ", token, NULL);
        call->confirmation =
            json_pack("{s:s, s:o, s:s, s:O}", "token", token, "expiresAt",
                      time_to_json(json_get_int(issued, "expiresUs"), call->project->config->timezone),
                      "command", command, "impact", json_object_get(issued, "impact"));
    }
    consent_clear(&asking->consent);
    progress_free(asking->progress);
    g_strfreev(asking->remaining);
}
