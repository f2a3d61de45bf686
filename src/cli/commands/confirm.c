#include "api/confirm.h"
#include "cli/commands/delete.h"
#include "cli/commands/restore.h"
#include "cli/commands/run.h"
#include "cli/commands/undo.h"

static bool confirm(Invocation *call, GError **error)
{
    const ConfirmResult *result = api_confirm(call->op, &(ConfirmRequest){call->arguments[0]}, error);
    if (!result)
        return false;
    if (result->run)
        run_draw(call, result->run);
    else if (result->deleted)
        delete_draw(call, result->deleted);
    else if (result->undone)
        undo_draw(call, result->undone);
    else
        restore_draw(call, result->restored);
    return true;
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
