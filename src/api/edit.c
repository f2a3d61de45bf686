#include "api/edit.h"

#include "api/recover.h"
#include "base/file.h"
#include "project/placement.h"
#include "validate/row_types.h"

ProjectSnapshot *edit_snapshot(Operation *op, GError **error)
{
    Project *project = operation_project(op, PROJECT_TO_WRITE, error);
    return project && recover_project(project, error) ? snapshot_to_write(op, error) : NULL;
}

Recording edit_begin(Operation *op, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *command = g_strdup_vprintf(format, args);
    va_end(args);
    Project *project = op->project;
    g_autofree char *redacted = secrets_redact(project->secrets, command);
    RunId run = {ledger_run_begin(project->ledger, redacted), g_get_real_time()};
    operation_set(op, "runId", json_from_id(run.id));
    return (Recording){run, project->config->keep_changes_us, project->trash};
}

bool edit_end(Operation *op, const Recording *recording, bool done)
{
    ledger_run_end(op->project->ledger, recording->run.id,
                   (g_get_real_time() - recording->run.started_us) / 1000, done ? EXIT_DONE : EXIT_FAILED);
    return done;
}

void edit_forget_notes(Project *project, const TableState *state)
{
    g_autofree char *staged = project_asset_path(project, ASSET_PATH_STAGED, state->name);
    path_remove(staged);
    ledger_put(project->ledger, NOTE_FAILED_ROWS, state->name, NULL);
    ledger_forget_failure(project->ledger, state->name);
    g_autoptr(GError) dropped = NULL;
    if (state->built)
        row_types_write(project, state->name, state->columns, STRINGS(state->key), &dropped);
    else
        row_types_remove(project, state->name);
}

const TableState *edit_require_table(const Operation *op, States *states, const char *name, GError **error)
{
    if (states_built(states, name))
        return states_built(states, name);
    if (op->consent.grant) {
        impact_gone(name, error);
        return NULL;
    }
    if (states_made(states, name)) {
        fail(error, PROBLEM_USAGE_ERROR, "`%s` is a publish, and has no table", name);
        problem_hint(*error, "Its copy follows its input. To end that, remove its file; the copy stays.");
        return NULL;
    }
    g_auto(GStrv) known = sorted_keys(states);
    g_auto(GStrv) built = NULL;
    FOR_EACH_STRING (other, known)
        if (states_built(states, other))
            strings_add(&built, other);
    fail(error, PROBLEM_USAGE_ERROR, "croft has built no table `%s`", name);
    problem_hint(*error, "`croft status` lists the tables.");
    problem_suggest(*error, name, STRINGS(built));
    return NULL;
}

const TableState *edit_require_rows(const Operation *op, States *states, const char *name, GError **error)
{
    const TableState *state = edit_require_table(op, states, name, error);
    if (!state || !state->remote)
        return state;
    fail(error, PROBLEM_USAGE_ERROR, "the rows of `%s` are in the engine `%s`, and this works on local ones",
         name, state_engine(state));
    problem_hint(*error,
                 "`croft query --engine %s \"SELECT * FROM %s ORDER BY _loaded_at DESC\"` shows the latest.",
                 state_engine(state), name);
    return NULL;
}
