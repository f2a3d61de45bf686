/* A run as it goes on, shown on standard error: a line for each step that has ended and, on a terminal, live
 * lines for those that are running. Problems are not shown here, but at the end with all the others. */
#pragma once

#include "cli/terminal/page.h"
#include "run/observer.h"

typedef struct Progress Progress;

/* With `json` and no terminal, it shows nothing. `opened` is told when the project is open. */
Progress *progress_new(bool json, const Cancel *cancel, void (*opened)(void *data, const Project *project),
                       void *data);

/* For steps whose counts of changes mean nothing, since they start with no table. */
void progress_hide_changes(Progress *progress);

/* From now on it shows nothing but questions. */
void progress_silence(Progress *progress);

void progress_free(Progress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_free)

/* Takes the live lines away. */
void progress_clear(Progress *progress);

/* Its `ask` prints the impact and `Proceed? [y/N]`; Ctrl-C is a no. It is NULL with --json, and unless
 * standard input and standard error are terminals. */
Observer *progress_observer(Progress *progress);

/* "120 rows: 3 added, 1 updated", "120 rows, no change". */
char *counts_text(const WriteCounts *counts, int64_t total);
