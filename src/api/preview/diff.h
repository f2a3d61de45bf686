/* How a previewed table differs from the live one. */
#pragma once

#include "run/step.h"

typedef struct {
    const StepResult *step;
    bool partial; /* its table stands only for the rows that it has */
    int64_t rows, live_rows;
    int64_t added, removed, changed, unchanged;
    bool recreates;       /* a run would make the table anew, for its columns */
    GStrv column_changes; /* "+ total BIGINT", "- note", "id INTEGER -> BIGINT" */
    json_t *samples;      /* {added?, removed?, changed?}, each as sample_take gives it */
} PreviewDiff;

PreviewDiff *preview_diff_new(const Step *step);
void preview_diff_free(PreviewDiff *diff);

bool preview_diff_compare(PreviewDiff *diff, const Step *step, States *live_states, GError **error);

json_t *preview_diff_to_json(const PreviewDiff *diff);
