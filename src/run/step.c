#include "run/step.h"

#include "base/file.h"
#include "store/trash.h"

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
    g_free(step->reason);
    g_free(step);
}

json_t *step_to_json(const Step *step)
{
    const char *status = step->status == STEP_OK ? "ok" : step->status == STEP_FAILED ? "failed" : "skipped";
    const WriteCounts *counts = &step->counts;
    const Meters *meters = &step->meters;
    json_t *json = json_pack("{s:o, s:s, s:o, s:{s:I, s:I, s:I, s:I, s:I, s:I}, s:I}",   //
                             "asset", json_text(step->asset->name),                      //
                             "status", status,                                           //
                             "reason", json_text(step->reason),                          //
                             "rows",                                                     //
                             "in", (json_int_t)meters->rows_in,                          //
                             "added", (json_int_t)counts->added,                         //
                             "updated", (json_int_t)counts->updated,                     //
                             "unchanged", (json_int_t)counts->unchanged,                 //
                             "deleted", (json_int_t)counts->deleted,                     //
                             "total", (json_int_t)(step->state ? step->state->rows : 0), //
                             "durationMs", (json_int_t)step->duration_ms);
    if (step->asset->requests || meters->requests || meters->replayed) {
        json_object_set_new(json, "requests", json_integer(meters->requests));
        json_object_set_new(json, "replayed", json_integer(meters->replayed));
    }
    if (meters->tokens_in || meters->tokens_out)
        json_object_set_new(json, "tokens",
                            json_pack("{s:I, s:I}", "input", (json_int_t)meters->tokens_in, "output",
                                      (json_int_t)meters->tokens_out));
    return json;
}

/* A log that cannot be written does not stop the work. */
void step_open_log(Step *step)
{
    g_autoptr(GError) dropped = NULL;
    g_autofree char *folder = project_state_path(step->project, "logs");
    g_autofree char *path = project_state_path(step->project, "logs/%s.log", step->asset->name);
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
    return step->run->agreed(step->run, impact, code, error);
}

void step_read_inputs(Step *step, Session *session)
{
    json_decref(step->inputs_read);
    step->inputs_read = json_object();
    FOR_EACH_STRING (name, step->asset->inputs) {
        g_autoptr(TableState) input = session_state(session, name);
        json_object_set_new(step->inputs_read, name, json_integer(input->version));
    }
}

bool step_trash(Step *step, Session *session, const char *reason, GError **error)
{
    g_autofree char *folder = project_state_path(step->project, "trash");
    return step->run->flags.preview || trash_put(folder, session, step->asset->name, reason, error);
}

Transaction *step_begin(Step *step, Session *session, GError **error)
{
    if (step->restart && !step_trash(step, session, "rebuild", error))
        return NULL;
    g_autoptr(Transaction) tx = transaction_begin(session, step->asset->name, error);
    if (!tx || (step->restart && !transaction_restart(tx, error)))
        return NULL;
    if (step->run->flags.preview && !tx->state->built)
        transaction_set_state(tx, state_copy(step->state));
    return g_steal_pointer(&tx);
}

bool step_write(Step *step, Transaction *tx, TableWrite write, GError **error)
{
    write.key = STRINGS(step->asset->key);
    write.rules = step->asset->rules;
    g_autofree char *nothing = NULL;
    if (step->restart) {
        write.scope = SCOPE_ALL;
        write.evolve = false;
        if (!write.source && state_has_table(tx->state))
            write.source = nothing = sql_format("(FROM %s LIMIT 0)", tx->table);
    }
    return table_write(tx, &write, error);
}

static bool commit(Step *step, Transaction *tx, GError **error)
{
    if (!transaction_commit(tx, error))
        return false;
    state_unref(step->state);
    step->state = state_ref(tx->state);
    step->restart = step->restart_needs_consent = false;
    step->committed = true;
    step->counts.added += tx->counts.added;
    step->counts.updated += tx->counts.updated;
    step->counts.unchanged += tx->counts.unchanged;
    step->counts.deleted += tx->counts.deleted;
    problems_copy(step->problems, tx->warnings);
    return true;
}

bool step_commit(Step *step, Transaction *tx, GError **error)
{
    TableState *state = tx->state;
    string_set(&state->kind, asset_kind_name(step->asset->kind));
    string_set(&state->fingerprint, step->asset->fingerprint);
    string_set(&state->timezone, step->project->config->timezone);
    state->success_us = g_get_real_time();
    json_object_clear(state->inputs);
    json_object_update(state->inputs, step->inputs_read);
    return commit(step, tx, error);
}

bool step_run_check(Step *step, GError **error)
{
    g_autoptr(Session) session = session_open(step->run->warehouse, ACCESS_WRITE, error);
    g_autoptr(Transaction) tx = session ? step_begin(step, session, error) : NULL;
    if (!tx || !step_write(step, tx, (TableWrite){.more_to_come = step->state->unfinished}, error))
        return false;
    tx->counts.unchanged = tx->state->rows;
    return commit(step, tx, error);
}
