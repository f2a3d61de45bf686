#include "run/consent.h"

#include "base/cancel.h"
#include "store/spend.h"

#define TOKEN_LIFE_US (15 * G_TIME_SPAN_MINUTE)

void consent_clear(Consent *consent)
{
    json_decref(consent->grant);
    json_decref(consent->asked);
}

static json_t *impact_to_json(const Impact *impact)
{
    json_t *json = json_pack(
        "{s:s, s:s, s:I, s:s*, s:o*, s:o*}", "asset", impact->asset, "action", impact->action, "rows",
        (json_int_t)impact->rows, "fingerprint", impact->fingerprint, "estimatedRequests",
        impact->estimated_requests ? json_integer(impact->estimated_requests) : NULL, "estimatedTokens",
        impact->estimated_tokens ? json_integer(impact->estimated_tokens) : NULL);
    if (impact->estimated_dollars > 0)
        json_object_set_new(json, "estimatedDollars", dollars_to_json(impact->estimated_dollars));
    json_object_update(json, impact->details);
    return json;
}

const char *consent_granted_asset(const Consent *consent)
{
    return json_get_text(json_object_get(consent->grant, "impact"), "asset");
}

bool impact_gone(const char *asset, GError **error)
{
    fail(error, PROBLEM_CONFIRMATION_STALE, "what the token allowed for `%s` is no longer in question",
         asset);
    problem_attribute(*error, asset, NULL);
    return problem_hint(*error, "`croft status` shows how it stands now.");
}

bool consent_obtain(Consent *consent, const Impact *impact, ProblemCode code, GError **error)
{
    g_autoptr(json_t) json = impact_to_json(impact);
    const json_t *granted = json_object_get(consent->grant, "impact");
    if (json_equal(granted, json))
        return true;

    bool can_ask = !consent->unattended && !consent->by_agent && consent->observer->ask != NULL;
    if (can_ask && consent->observer->ask(consent->observer, impact))
        return true;
    if (!cancel_check(consent->cancel, error))
        return false;
    if (!can_ask && g_strcmp0(json_get_text(granted, "asset"), impact->asset) == 0) {
        bool edited = g_strcmp0(json_get_text(granted, "fingerprint"), impact->fingerprint) != 0;
        fail(error, PROBLEM_CONFIRMATION_STALE, "the %s has changed since the token was given: now %s",
             edited ? "code" : "impact", impact->summary);
        problem_hint(*error,
                     "Show the new impact to a person, and confirm the new token only after their yes.");
    } else {
        fail(error, code, "%s", impact->summary);
    }
    if (can_ask)
        problem_hint(*error, "The answer was no. Run the command again when it is yes.");
    else if (consent->by_agent)
        problem_hint(*error,
                     "An agent cannot agree to this. Show the impact to a person, and ask them to run "
                     "`croft run %s` in a terminal.",
                     impact->asset);
    else if (consent->unattended)
        problem_hint(*error, "A schedule cannot agree to this. `croft run %s` asks again.", impact->asset);
    else if (!consent->asked)
        consent->asked = json_incref(json);
    problem_detail(*error, "impact", json_incref(json));
    return problem_effect(*error, "Nothing was changed.");
}

void consent_keep_first(Consent *consent, Problems *problems)
{
    const Problem *first = NULL;
    FOR_EACH (Problem, problem, problems) {
        json_t *impact = json_object_get(problem_fields(problem)->details, "impact");
        if (!impact || !consent->asked)
            continue;
        if (first) {
            problem_hint(problem, "This is asked once `%s` has been confirmed.",
                         problem_fields(first)->asset);
        } else {
            first = problem;
            json_decref(consent->asked);
            consent->asked = json_incref(impact);
        }
    }
}

static const char *asked_in_words(const Consent *consent, const Problems *problems)
{
    FOR_EACH (const Problem, problem, problems)
        if (json_equal(json_object_get(problem_fields(problem)->details, "impact"), consent->asked))
            return problem->message;
    return NULL;
}

json_t *consent_issue(const Consent *consent, Ledger *ledger, json_t *request, const Problems *problems,
                      GError **error)
{
    if (!consent->asked)
        return NULL;
    g_autofree char *token = g_strdup_printf("%08x%04x", g_random_int(), g_random_int() >> 16);
    json_int_t expires_us = g_get_real_time() + TOKEN_LIFE_US;
    g_autoptr(json_t) grant =
        json_pack("{s:O, s:O, s:o, s:I}", "request", request, "impact", consent->asked, "summary",
                  json_text(asked_in_words(consent, problems)), "expiresUs", expires_us);
    if (!ledger_put(ledger, NOTE_TOKENS, token, grant)) {
        fail(error, PROBLEM_IO_ERROR, "cannot save a confirmation token in .croft/ledger.sqlite");
        problem_hint(*error, "Check that you may write .croft/ and that the disk has room, then run again.");
        return NULL;
    }
    return json_pack("{s:s, s:I, s:O}", "token", token, "expiresUs", expires_us, "impact", consent->asked);
}

json_t *consent_redeem(Ledger *ledger, const char *token, GError **error)
{
    g_autoptr(json_t) grant = ledger_get(ledger, NOTE_TOKENS, token);
    /* Of two commands that read it at once, only one removes it. */
    bool taken = grant && ledger_put(ledger, NOTE_TOKENS, token, NULL);
    g_autoptr(json_t) left = grant && !taken ? ledger_get(ledger, NOTE_TOKENS, token) : NULL;
    if (left)
        fail(error, PROBLEM_IO_ERROR,
             "cannot mark the token as used in .croft/ledger.sqlite; is the disk full?");
    else if (!taken)
        fail(error, PROBLEM_CONFIRMATION_STALE,
             "the token `%s` was used already, or is not one of this project", token);
    else if (g_get_real_time() > json_get_int(grant, "expiresUs"))
        fail(error, PROBLEM_CONFIRMATION_STALE, "the token `%s` is more than 15 minutes old", token);
    else
        return g_steal_pointer(&grant);
    return NULL;
}
