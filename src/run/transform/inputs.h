/* One state of a transform's inputs, copied into a database in memory so that the warehouse is free while the
 * code runs. DuckDB spills the copies to disk when they outgrow its limit. */
#pragma once

#include "run/host/code_query.h"
#include "run/step.h"
#include "run/transform/condition.h"
#include "run/transform/new_rows.h"
#include "worker/worker.h"

typedef struct {
    Step *step;
    Db *db;        /* on which plain names find the copies of whole inputs */
    char *catalog; /* the database's name */

    bool counts_only;
    RowCondition *where; /* a preview's; may be NULL */

    Worker **worker; /* one that was started meanwhile, for the code to take */
    States *inputs;
    json_t *versions;    /* theirs, for step_commit */
    Columns *columns;    /* of all inputs, the first input's first */
    GStrv copied;        /* the inputs that are there whole */
    GPtrArray *new_rows; /* of NewRows: one for each input that the code may read with newRows() */

    int64_t limit; /* on the rows that one read gives to a transform without new_rows; negative for none */
    CodeQueries *queries;

    /* The first of the rows that have failed, as of the last commit: [{key, code, message}]. */
    json_t *failures;
    int64_t failed, waits; /* rows and calls, in this step's commits */
} InputSnapshot;

InputSnapshot *inputs_take(Step *step, GError **error);

/* The same for a step that is only to count its rows: no input is copied whole. */
InputSnapshot *inputs_count(Step *step, GError **error);
void inputs_free(InputSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InputSnapshot, inputs_free)

/* The answer to the worker's {type: "rows", input}, {type: "newRows", input, first} or {type: "query", …}.
 * New rows come in slices: the answer's `next`, if it has one, is the `first` of the slice that follows. */
json_t *inputs_answer(InputSnapshot *snapshot, const json_t *request, GError **error);

/* Whether the code is expected to process these rows, and not only to look them up. */
bool inputs_expected(const InputSnapshot *snapshot, const NewRows *rows);

/* How many input rows the code is expected to process. */
int64_t inputs_row_count(const InputSnapshot *snapshot);

/* How many of those have waited, and so have been paid for. */
int64_t inputs_resumed_count(const InputSnapshot *snapshot);
