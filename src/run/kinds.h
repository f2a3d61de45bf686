/* The kinds of step, in one table. Nothing above this folder knows one from another. */
#pragma once

#include "run/step.h"
#include "store/version.h"

typedef struct {
    /* Makes the asset's rows, or returns false with the error that ends the step. */
    bool (*run)(Step *step, GError **error);

    bool in_database; /* all of its work is DuckDB's, so the warehouse stays attached for it */

    /* The rest may be NULL, and start neither DuckDB nor Bun. */

    /* Fails with what would stop a step before it began. */
    bool (*check_config)(const Asset *asset, const TableState *state, GError **error);

    /* For an asset with `local_files`: whether a run would read one. `state` may be NULL. */
    bool (*sources_changed)(Project *project, const Asset *asset, const TableState *state);

    /* For a publish: whether its copy is known to be gone or altered. */
    bool (*copy_is_lost)(const Project *project, const Asset *asset, const TableState *state);

    /* Adds to the JSON of `describe` how far the table has got: `position`, as phrases, and any more. */
    void (*describe_position)(const TableState *state, json_t *description);

    /* What its requests have cost: {today, month, total}, or NULL. */
    json_t *(*describe_spend)(const Project *project, const Asset *asset);

    /* These use DuckDB, and may be NULL too. */

    /* What a step of paid code would spend: {rows, requests, tokens, dollars}. It may add warnings to the
     * step. */
    json_t *(*estimate)(Step *step, GError **error);

    /* How a change to its inputs reaches the table: {possible, reason}. */
    json_t *(*describe_updates)(Project *project, const Asset *asset, States *states, GError **error);

    /* How many rows of an input paid code would process a second time, were its table and that input to
     * become these versions. */
    bool (*count_repeats)(Session *session, const Asset *asset, const TableState *state,
                          const TableVersion *then, const TableVersion *input, int64_t *count,
                          GError **error);
} StepKind;

const StepKind *step_kind(AssetKind kind);

/* The kind that made a table; NULL if none did. */
const StepKind *step_kind_of(const TableState *state);
