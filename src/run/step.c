#include "run/step.h"

#include "base/file.h"

#include <fcntl.h>

Step *step_new(RunShared *run, const Asset *asset, bool named)
{
    Step *step = g_new0(Step, 1);
    step->run = run;
    step->project = run->project;
    step->asset = asset;
    step->named = named;
    step->problems = problems_new();
    step->log_fd = -1;
    return step;
}

void step_tidy(Step *step)
{
    if (step->log_fd >= 0)
        close(step->log_fd);
    step->log_fd = -1;
    g_clear_pointer(&step->worker, worker_free);
    if (step->scratch)
        path_remove(step->scratch);
    g_clear_pointer(&step->scratch, g_free);
}

void step_free(Step *step)
{
    step_tidy(step);
    g_clear_pointer(&step->state, state_unref);
    json_decref(step->inputs_read);
    g_ptr_array_unref(step->problems);
    g_strfreev(step->partial_needs);
    g_free(step->reason);
    g_free(step);
}

json_t *step_to_json(const Step *step)
{
    const char *status = step->status == STEP_OK ? "ok" : step->status == STEP_FAILED ? "failed" : "skipped";
    const WriteCounts *counts = &step->counts;
    const Metrics *metrics = &step->metrics;
    json_t *json = json_pack("{s:o, s:s, s:o, s:{s:I, s:I, s:I, s:I, s:I, s:I}, s:I}",   //
                             "asset", json_text(step->asset->name),                      //
                             "status", status,                                           //
                             "reason", json_text(step->reason),                          //
                             "rows",                                                     //
                             "in", (json_int_t)metrics->rows_in,                         //
                             "added", (json_int_t)counts->added,                         //
                             "updated", (json_int_t)counts->updated,                     //
                             "unchanged", (json_int_t)counts->unchanged,                 //
                             "deleted", (json_int_t)counts->deleted,                     //
                             "total", (json_int_t)(step->state ? step->state->rows : 0), //
                             "durationMs", (json_int_t)step->duration_ms);
    if (step->asset->requests || metrics->requests || metrics->replayed) {
        json_object_set_new(json, "requests", json_integer(metrics->requests));
        json_object_set_new(json, "replayed", json_integer(metrics->replayed));
    }
    if (metrics->tokens_in || metrics->tokens_out)
        json_object_set_new(json, "tokens",
                            json_pack("{s:I, s:I}", "input", (json_int_t)metrics->tokens_in, "output",
                                      (json_int_t)metrics->tokens_out));
    return json;
}

/* A log that cannot be written does not stop the work. */
void step_open_log(Step *step)
{
    g_autoptr(GError) dropped = NULL;
    g_autofree char *folder = project_asset_path(step->project, ASSET_PATH_LOG, NULL);
    AssetPath log = step->run->flags.preview ? ASSET_PATH_PREVIEW_LOG : ASSET_PATH_LOG;
    g_autofree char *path = project_asset_path(step->project, log, step->asset->name);
    if (step->log_fd < 0 && folder_make(folder, &dropped))
        step->log_fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
}

void step_log(Step *step, const char *format, ...)
{
    g_autoptr(GError) dropped = NULL;
    step_open_log(step);
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *redacted = secrets_redact(step->project->secrets, text);
    g_autofree char *line = g_strconcat(redacted, "\n", NULL);
    file_write_all(step->log_fd, line, strlen(line), "the log", &dropped);
}

const char *step_scratch(Step *step, GError **error)
{
    if (!step->scratch)
        step->scratch = g_strdup_printf("%s/%s.step", step->project->scratch, step->asset->name);
    return folder_make(step->scratch, error) ? step->scratch : NULL;
}

bool step_ask(Step *step, const Impact *impact, ProblemCode code, GError **error)
{
    Impact of_this_code = *impact;
    of_this_code.fingerprint = step->asset->fingerprint;
    step->asked = true;
    return step->run->agreed(step->run, &of_this_code, code, error);
}

bool impact_gone(const char *asset, GError **error)
{
    fail(error, PROBLEM_CONFIRMATION_STALE, "what the token allowed for `%s` is no longer in question",
         asset);
    problem_attribute(*error, asset, NULL);
    return problem_hint(*error, "`croft status` shows how it stands now.");
}

bool step_check_token(const Step *step, GError **error)
{
    const char *name = step->asset->name;
    return step->asked || g_strcmp0(step->run->flags.confirming, name) != 0 || impact_gone(name, error);
}

bool step_fail_edited(const char *file, GError **error)
{
    fail(error, PROBLEM_EDITED_SINCE_LAST_RUN, "%s was edited or moved after this run began", file);
    problem_fields(*error)->exit = EXIT_FAILED;
    return problem_hint(*error, "Run again.");
}
