/* A preview: the steps of a run, aimed at a database in front of the warehouse, and then compared with it. */
#pragma once

#include "run/run.h"

typedef struct {
    const Step *step;
    bool partial; /* its table stands only for the rows that it has */
    int64_t live_rows;
    int64_t added, removed, changed, unchanged;
    bool recreates;       /* a run would make the table anew, for its columns */
    GStrv column_changes; /* "+ total BIGINT", "- note", "id INTEGER -> BIGINT" */
    json_t *samples;      /* {added?, removed?, changed?}, each as sample_take gives it */
} PreviewDiff;

typedef struct {
    Plan *plan;
    RunResult *run;
    GPtrArray *diffs; /* one for each step */
} Preview;

/* An input that was never built is previewed too, unless an earlier preview fetched or paid for it. The
 * snapshot must outlive the result. */
Preview *preview_new(Project *project, ProjectSnapshot *snapshot, const Selection *selection,
                     const RunFlags *flags, Consent *consent, const char *command, GError **error);
void preview_free(Preview *preview);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Preview, preview_free)
