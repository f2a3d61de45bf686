#include "cli/invocation.h"
#include "run/consent.h"

static bool confirm(Invocation *call, GError **error)
{
    Project *project = invocation_project(call, PROJECT_TO_WRITE, error);
    call->grant = project ? consent_redeem(project->ledger, call->arguments[0], error) : NULL;
    if (!call->grant)
        return false;
    g_auto(GStrv) words = json_get_strings(call->grant, "words");
    return invocation_run(call, STRINGS(words), error);
}

const Command command_confirm = {
    .name = "confirm",
    .summary = "carry out what a command asked about",
    .about =
        "Off a terminal, a command that would spend much or destroy something stops with exit 5 and a token. "
        "Confirm it only after a person has seen the impact and said yes. A token works once, for 15 "
        "minutes, and only while the impact is the same.",
    .arguments = ARGUMENTS({"TOKEN", .kind = WORD_TEXT}),
    .run = confirm,
};
