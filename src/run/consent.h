/* A person's yes. At a terminal it is asked for. Elsewhere the command stops with a token, which
 * `croft confirm` turns into a grant for the same request and impact: once, within 15 minutes. */
#pragma once

#include "run/observer.h"

typedef struct {
    Observer *observer;
    const Cancel *cancel;
    bool unattended; /* nobody is asked, and no token is issued */
    bool by_agent;   /* nor then, and its runs and previews approve no code for schedules */
    json_t *grant;   /* what consent_redeem gave, or NULL */
    json_t *asked;   /* the first impact that nobody could be asked about */
} Consent;

void consent_clear(Consent *consent);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Consent, consent_clear)

/* The asset that the grant is about; NULL without one. */
const char *consent_granted_asset(const Consent *consent);

/* Raises CONFIRMATION_STALE, for a token whose question did not come up again. Returns false. */
bool impact_gone(const char *asset, GError **error);

/* Fails with `code` unless there is a yes, or with CONFIRMATION_STALE if the grant was for another impact. */
bool consent_obtain(Consent *consent, const Impact *impact, ProblemCode code, GError **error);

/* Steps ask in any order. Of the questions among `problems`, this lets the token answer the first. */
void consent_keep_first(Consent *consent, Problems *problems);

/* Stores a token for what was asked, and returns {token, expiresUs, impact}; NULL without an error if nothing
 * was. `request` is what the token will carry out, and the question is among `problems`. */
json_t *consent_issue(const Consent *consent, Ledger *ledger, json_t *request, const Problems *problems,
                      GError **error);

/* Uses a token up, and returns its grant: {request, impact, summary}. */
json_t *consent_redeem(Ledger *ledger, const char *token, GError **error);
