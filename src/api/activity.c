#include "api/activity.h"

#include "api/changes.h"
#include "api/history.h"
#include "api/snapshot.h"
#include "base/file.h"
#include "base/units.h"
#include "project/edits.h"
#include "run/progress_note.h"

static json_t *open_confirmations(const Project *project, bool with_tokens)
{
    g_autoptr(json_t) grants = ledger_get_all(project->ledger, NOTE_TOKENS);
    json_t *open = json_array();
    FOR_EACH_MEMBER (token, grant, grants) {
        int64_t expires_us = json_get_int(grant, "expiresUs");
        if (expires_us > g_get_real_time())
            json_array_append_new(
                open, json_pack("{s:s*, s:O?, s:O?, s:O, s:o}",                                           //
                                "token", with_tokens ? token : NULL,                                      //
                                "command", json_object_get(json_object_get(grant, "request"), "command"), //
                                "summary", json_object_get(grant, "summary"),                             //
                                "impact", json_object_get(grant, "impact"),                               //
                                "expiresAt", time_to_json(expires_us, project->config->timezone)));
    }
    return open;
}

static json_t *version(const Project *project)
{
    g_autofree char *ledger_path = project_state_path(project, "ledger.sqlite");
    g_autofree char *history = file_identity(ledger_path);
    g_autofree char *settings = project_settings_identity(project);
    g_autofree char *sources = project_sources_identity(project);
    g_autofree char *all = g_strjoin("\n", settings, sources, history, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, all, -1);
    return json_string(hash);
}

bool api_activity(Operation *op, bool with_tokens, GError **error)
{
    Project *project = operation_project(op, PROJECT_TO_READ, error);
    if (!project)
        return false;
    g_autoptr(json_t) notes = progress_notes_read(project);
    operation_set(op, "runs", history_list_to_json(notes, project->config->timezone));
    operation_set(op, "version", version(project));
    g_autoptr(json_t) confirmations = open_confirmations(project, with_tokens);
    /* A request is stored as it was typed, and only the assets say which secrets to hide in it. */
    if (json_array_size(confirmations) && !snapshot_to_read(op, error))
        return false;
    operation_set(op, "confirmations", json_incref(confirmations));
    return true;
}

bool api_stop(Operation *op, const char *run, GError **error)
{
    int64_t id = 0;
    Project *project = operation_project(op, PROJECT_TO_READ, error);
    return project && run_id_parse(run, &id, error) && progress_note_ask_to_stop(project, id, error);
}

bool api_decline(Operation *op, const char *token, GError **error)
{
    Project *project = operation_project(op, PROJECT_TO_READ, error);
    g_autoptr(json_t) grant = project ? consent_redeem(project->ledger, token, error) : NULL;
    return grant != NULL;
}
