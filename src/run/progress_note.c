#include "run/progress_note.h"

#include "base/file.h"

#define NOTE_FILE "progress.json"
#define STOP_FILE "stop"

enum {
    PERIOD_US = 250 * 1000
};

struct ProgressNote {
    const Project *project;
    char *path, *stop_path;
    json_t *json;
    int64_t written_us;
};

/* Readers see a whole note, and nothing waits for the disk. */
static void write_note(ProgressNote *note)
{
    g_autofree char *draft = g_strconcat(note->path, ".new", NULL);
    if (json_dump_file(note->json, draft, JSON_COMPACT) != 0 || rename(draft, note->path) != 0)
        unlink(draft);
    note->written_us = g_get_monotonic_time();
}

ProgressNote *progress_note_new(const Project *project, int64_t run_id, const char *command, bool preview)
{
    ProgressNote *note = g_new(ProgressNote, 1);
    *note = (ProgressNote){
        .project = project,
        .path = g_build_filename(project->scratch, NOTE_FILE, NULL),
        .stop_path = g_build_filename(project->scratch, STOP_FILE, NULL),
        .json = json_pack("{s:o, s:o, s:o, s:b, s:i, s:I, s:i, s:[]}",            //
                          "environment", json_text(project->config->environment), //
                          "runId", json_from_id(run_id),                          //
                          "command", json_text(command),                          //
                          "preview", preview,                                     //
                          "pid", (int)getpid(),                                   //
                          "startedUs", (json_int_t)g_get_real_time(), "left", 0, "steps"),
    };
    unlink(note->stop_path); /* one for this process's last run may have come too late */
    write_note(note);
    return note;
}

void progress_note_free(ProgressNote *note)
{
    unlink(note->path);
    json_decref(note->json);
    g_free(note->stop_path);
    g_free(note->path);
    g_free(note);
}

static json_t *running_to_json(const StepResult *step, int64_t now_us)
{
    bool waits = step->status == STEP_WAITING;
    return json_pack("{s:o, s:s, s:I, s:I, s:I, s:I, s:I, s:I}",          //
                     "asset", json_text(step->asset->name),               //
                     "status", waits ? "waiting" : "running",             //
                     "rowsIn", (json_int_t)step->metrics.rows_in,         //
                     "expected", (json_int_t)step->metrics.expected,      //
                     "splitsDone", (json_int_t)step->metrics.splits_done, //
                     "splits", (json_int_t)step->metrics.splits,          //
                     "requests", (json_int_t)step->metrics.requests,      //
                     "durationMs", (json_int_t)(waits ? 0 : (now_us - step->started_us) / 1000));
}

void progress_note_update(ProgressNote *note, const GPtrArray *running, guint left)
{
    int64_t now_us = g_get_monotonic_time();
    if (now_us - note->written_us < PERIOD_US)
        return;
    if (note->project->cancel && file_exists(note->stop_path))
        cancel_request((Cancel *)note->project->cancel);
    json_t *steps = json_array();
    FOR_EACH (const StepResult, step, running)
        json_array_append_new(steps, running_to_json(step, now_us));
    json_object_set_new(note->json, "steps", steps);
    json_object_set_new(note->json, "durationMs",
                        json_integer((g_get_real_time() - json_get_int(note->json, "startedUs")) / 1000));
    json_object_set_new(note->json, "left", json_integer(left));
    write_note(note);
}

/* {path of the file that stops it: note}. Environments share the scratch folders. */
static json_t *find_notes(const Project *project)
{
    json_t *notes = json_object();
    g_auto(GStrv) folders = project_live_scratch(project);
    FOR_EACH_STRING (folder, folders) {
        g_autofree char *path = g_build_filename(folder, NOTE_FILE, NULL);
        g_autofree char *stop_path = g_build_filename(folder, STOP_FILE, NULL);
        g_autoptr(json_t) note = json_load_file(path, 0, NULL);
        if (!note || g_strcmp0(json_get_text(note, "environment"), project->config->environment) != 0)
            continue;
        json_object_del(note, "environment");
        json_object_set_new(note, "stopping", json_boolean(file_exists(stop_path)));
        json_object_set_nocheck(notes, stop_path, note);
    }
    return notes;
}

json_t *progress_notes_read(const Project *project)
{
    g_autoptr(json_t) notes = find_notes(project);
    json_t *list = json_array();
    FOR_EACH_MEMBER (stop_path, note, notes)
        json_array_append(list, note);
    return list;
}

bool progress_note_ask_to_stop(const Project *project, int64_t run_id, GError **error)
{
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, run_id);
    g_autoptr(json_t) notes = find_notes(project);
    FOR_EACH_MEMBER (stop_path, note, notes)
        if (g_strcmp0(json_get_text(note, "runId"), id) == 0)
            return file_write(stop_path, "", 0, 0666, error);
    fail(error, PROBLEM_USAGE_ERROR, "run %s is not going on", id);
    return problem_hint(*error, "`croft logs --runs` shows how it ended.");
}
