#include "run/consent.h"
#include "base/file.h"

/* Whether a token still works after so many minutes. */
static bool works_after(Ledger *ledger, int64_t minutes)
{
    g_autoptr(GError) error = NULL;
    g_auto(Consent) consent = {.asked = json_object()};
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(json_t) issued = consent_issue(&consent, ledger, consent.asked, problems, &error);
    const char *token = json_get_text(issued, "token");

    g_autoptr(json_t) stored = ledger_get(ledger, NOTE_TOKENS, token);
    json_t *expiry = json_object_get(stored, "expiresUs");
    json_integer_set(expiry, json_integer_value(expiry) - minutes * G_TIME_SPAN_MINUTE);
    g_assert_true(ledger_put(ledger, NOTE_TOKENS, token, stored));

    consent.grant = consent_redeem(ledger, token, &error);
    g_assert_true(consent.grant || problem_is(error, PROBLEM_CONFIRMATION_STALE));
    return consent.grant != NULL;
}

static void test_expiry(void)
{
    g_autofree char *folder = g_dir_make_tmp("croft-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "ledger.sqlite", NULL);
    Ledger *ledger = ledger_open(path);
    g_assert_true(works_after(ledger, 14));
    g_assert_false(works_after(ledger, 16));
    ledger_close(ledger);
    path_remove(folder);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/consent/expiry", test_expiry);
    return g_test_run();
}
