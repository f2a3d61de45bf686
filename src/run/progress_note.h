/* How a run shows itself to other processes while it goes on. It keeps a note in its scratch folder, whose
 * lock tells whether it still lives. A file beside the note asks it to stop, so no process id is trusted. */
#pragma once

#include "project/project.h"
#include "run/step_result.h"

typedef struct ProgressNote ProgressNote;

/* Writes the first note. One that cannot be written is dropped. */
ProgressNote *progress_note_new(const Project *project, int64_t run_id, const char *command, bool preview);

/* Removes the note. */
void progress_note_free(ProgressNote *note);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProgressNote, progress_note_free)

/* Takes what Observer.tick does, and writes a few times a second at most. If the run was asked to stop, it
 * cancels the project's operation. */
void progress_note_update(ProgressNote *note, const GPtrArray *running, guint left);

/* The runs that are going on in this environment, in no order: [{runId, command, preview, pid, startedUs,
 * durationMs?, left, stopping, steps: [{asset, status, rowsIn, expected, requests, durationMs}]}]. */
json_t *progress_notes_read(const Project *project);

/* Fails with USAGE_ERROR unless that run is going on. */
bool progress_note_ask_to_stop(const Project *project, int64_t run_id, GError **error);
