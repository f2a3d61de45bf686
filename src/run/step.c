#include "run/step.h"

#include "base/file.h"
#include "base/words.h"
#include "run/consent.h"

#include <fcntl.h>

Step *step_new(RunContext *run, const Asset *asset, bool named)
{
    Step *step = g_new0(Step, 1);
    step->run = run;
    step->project = run->project;
    step->target = run->target;
    step->asset = step->result.asset = asset;
    step->named = named;
    step->result.problems = problems_new();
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
    g_clear_pointer(&step->history, state_unref);
    step_tidy(step);
    g_clear_pointer(&step->state, state_unref);
    g_ptr_array_unref(step->result.problems);
    json_decref(step->checked);
    g_strfreev(step->coverage.partial_needs);
    g_free(step->result.reason);
    g_free(step);
}

/* A log that cannot be written does not stop the work. */
void step_open_log(Step *step)
{
    g_autoptr(GError) dropped = NULL;
    g_autofree char *folder = project_asset_path(step->project, ASSET_PATH_LOG, NULL);
    g_autofree char *path = project_asset_path(step->project, step->target->log, step->asset->name);
    if (step->log_fd >= 0 || !folder_make(folder, &dropped))
        return;
    /* A new file, by which `logs --follow` tells it from the last step's. */
    unlink(path);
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
    step->result.asked = true;
    return step->run->ask(step->run, &of_this_code, code, error);
}

bool step_ask_to_displace(Step *step, GError **error)
{
    if (!step->restart_needs_consent || step->state->tamper != TAMPER_FOREIGN)
        return true;
    const char *name = step->asset->name;
    g_autofree char *rows = count_of(step->state->rows, "row");
    g_autofree char *summary =
        g_strdup_printf("rebuilding %s moves another program's table of %s to the trash", name, rows);
    Impact impact = {.asset = name, .action = "rebuild", .rows = step->state->rows, .summary = summary};
    return step_ask(step, &impact, PROBLEM_CONFIRMATION_REQUIRED, error);
}

bool step_check_token(const Step *step, GError **error)
{
    const char *name = step->asset->name;
    return step->result.asked || g_strcmp0(step->run->confirming, name) != 0 || impact_gone(name, error);
}

bool step_fail_edited(const char *file, GError **error)
{
    fail(error, PROBLEM_EDITED_SINCE_LAST_RUN, "%s was edited or moved after this run began", file);
    problem_fields(*error)->exit = EXIT_FAILED;
    return problem_hint(*error, "Run again.");
}

static bool is_waiting_for_someone(const Problem *problem)
{
    return problem_is(problem, PROBLEM_LARGE_REPROCESS) ||
           problem_is(problem, PROBLEM_CONFIRMATION_REQUIRED) ||
           problem_is(problem, PROBLEM_CONFIRMATION_STALE) || problem_is(problem, PROBLEM_ASSET_BUSY);
}

void step_fail(Step *step, GError **error)
{
    Problem *problem = problems_take(step->result.problems, error);
    if (problem_fields(problem)->exit == EXIT_FAILED && !file_exists(step->project->scratch)) {
        problem_recode(problem, PROBLEM_IO_ERROR);
        problem_reword(problem, "the step's files in .croft/ were removed while it ran");
        problem_hint(problem, "Run again, and leave .croft/ alone while a command runs.");
    }
    if (!problem_fields(problem)->effect && !step->result.committed)
        problem_effect(problem, "%s",
                       step->state && step->state->built ? "The table is as it was."
                                                         : "No table was written.");
    problem_attribute(problem, step->asset->name, step->asset->file);
    step->result.status = is_waiting_for_someone(problem) ? STEP_SKIPPED : STEP_FAILED;
    string_set(&step->result.reason, problem->message);
}
