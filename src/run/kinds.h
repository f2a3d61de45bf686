/* The kinds of step, in one table. Nothing above this folder knows one from another. */
#pragma once

#include "run/step.h"

typedef struct {
    /* Makes the asset's rows, or returns false with the error that ends the step. */
    bool (*run)(Step *step, GError **error);

    bool in_database; /* all of its work is DuckDB's, so the warehouse stays attached for it */

    /* The rest may be NULL, and start neither DuckDB nor Bun. */

    /* Fails with what would stop a step before it began. */
    bool (*check_config)(const Asset *asset, const TableState *state, GError **error);

    /* For an asset with `local_files`: whether a run would read one. `state` may be NULL. */
    bool (*sources_changed)(Project *project, const Asset *asset, const TableState *state);

    /* Adds to the JSON of `describe` how far the table has got: `position`, as phrases, and any more. */
    void (*describe_position)(const TableState *state, json_t *description);
} StepKind;

const StepKind *step_kind(AssetKind kind);

/* The kind that made a table; NULL if none did. */
const StepKind *step_kind_of(const TableState *state);
