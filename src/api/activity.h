/* What is going on in a project now, whichever process started it. */
#pragma once

#include "api/operation.h"

/* Cheap enough to ask every second. It sets:
 *
 *     runs           those that are going on, as in run/progress_note.h, with `startedAt`
 *     confirmations  those that wait for an answer: [{token?, command, summary, impact, expiresAt}]
 *     version        a text that changes when the history, the settings or the code does */
bool api_activity(Operation *op, bool with_tokens, GError **error);

/* Has a run end as by Ctrl-C, and does not wait for that. */
bool api_stop(Operation *op, const char *run, GError **error);

/* Answers a confirmation with no, which uses its token up. */
bool api_decline(Operation *op, const char *token, GError **error);
