/* A run as it goes on, shown on standard error: a line for each step that has ended and, on a terminal, live
 * lines for those that are running. Problems are not shown here, but at the end with all the others. */
#pragma once

#include "cli/invocation.h"
#include "run/observer.h"

typedef struct Progress Progress;

/* Call it once the project is open. With --json and no terminal, it shows nothing. */
Progress *progress_new(const Invocation *call);

/* Takes the live lines away. */
void progress_free(Progress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_free)

/* Its `ask` prints the impact and `Proceed? [y/N]`; Ctrl-C is a no. It is NULL with --json, and unless
 * standard input and standard error are terminals. */
RunObserver *progress_observer(Progress *progress);

/* "120 rows: 3 added, 1 updated", "120 rows, no change". */
char *counts_text(const WriteCounts *counts, int64_t total);
