/* What the commands that may have to ask share: a progress display, and a consent that ends in the report. */
#pragma once

#include "cli/terminal/progress.h"
#include "run/consent.h"

typedef struct {
    Invocation *call;
    Progress *progress;
    Consent consent;
    GStrv remaining; /* of a run: the assets that a confirmation would go on with */
} Asking;

/* Call it once the project is open. It takes over the grant, if `croft confirm` left one. */
Asking asking_begin(Invocation *call);

/* Gives the invocation a confirmation, if something is waiting for one. */
void asking_end(Asking *asking);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Asking, asking_end)
