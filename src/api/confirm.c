#include "api/confirm.h"

/* A token of croft 0.1 has {words, remaining}: a command line that had parsed, with the options that a
 * request's fields are named after. */
static json_t *request_from_words(const json_t *grant)
{
    g_auto(GStrv) words = json_get_strings(grant, "words");
    g_autofree char *command = strings_join(STRINGS(words), " ");
    json_t *arguments = json_array();
    json_t *request =
        json_pack("{s:s?, s:s, s:O?, s:o, s:i}", "operation", words[0], "command", command, "remaining",
                  json_object_get(grant, "remaining"), "selectors", arguments, "max-requests", -1);
    for (char **word = words + (words[0] != NULL); *word; word++) {
        if (!g_str_has_prefix(*word, "--")) {
            json_array_append_new(arguments, json_text(*word));
            continue;
        }
        char *value = *word + 2;
        const char *name = strsep(&value, "=");
        if (!value && word[1] && strings_contain(WORDS("at", "from", "redo", "max-requests"), name))
            value = *++word;
        json_object_set_new(request, name,
                            !value ? json_true()
                            : g_str_equal(name, "max-requests")
                                ? json_integer(g_ascii_strtoll(value, NULL, 10))
                                : json_text(value));
    }
    json_object_set(request, "asset", json_array_get(arguments, 0));
    return request;
}

const ConfirmResult *api_confirm(Operation *op, const ConfirmRequest *request, GError **error)
{
    Project *project = operation_project(op, PROJECT_TO_WRITE, error);
    json_t *grant = op->consent.grant =
        project ? consent_redeem(project->ledger, request->token, error) : NULL;
    if (!grant)
        return NULL;
    if (!json_object_get(grant, "request"))
        json_object_set_new(grant, "request", request_from_words(grant));
    const json_t *stored = json_object_get(grant, "request");
    const char *operation = json_get_text(stored, "operation");
    const char *asset = json_get_text(stored, "asset");

    ConfirmResult *result = OPERATION_RESULT(op, ConfirmResult);
    if (g_strcmp0(operation, "run") == 0) {
        RunRequest run = run_request_from_json(op, stored);
        result->run = api_run(op, &run, error);
    } else if (g_strcmp0(operation, "delete") == 0) {
        result->deleted = api_delete(op, &(DeleteRequest){asset, json_get_text(stored, "where")}, error);
    } else if (g_strcmp0(operation, "undo") == 0) {
        result->undone = api_undo(op, &(UndoRequest){json_get_text(stored, "run")}, error);
    } else if (g_strcmp0(operation, "restore") == 0) {
        result->restored = api_restore(op, &(RestoreRequest){asset, json_get_text(stored, "at")}, error);
    } else {
        fail(error, PROBLEM_CONFIRMATION_STALE, "the token `%s` was given by a newer croft", request->token);
    }
    return *error ? NULL : result;
}
