/* A chunk: some of a transform's output, and how far its code had come in each input by then. It is the unit
 * of a commit. runtime/transform/chunks.ts cuts them. Input rows go by their numbers in
 * run/transform/new_rows.h. */
#pragma once

#include "load/loader.h"

/* Numbers of input rows, as int64_t. */
typedef GArray RowNumbers;

typedef struct {
    bool read;     /* the code has begun to read this input */
    int64_t taken; /* rows that it has had */
    int64_t done;  /* rows that the position may pass */
} InputProgress;

typedef struct {
    /* The output: whole lines of a spool. NULL when no code ran. */
    const char *spool;
    int64_t start, end;
    int64_t rows;

    GArray *progress; /* of InputProgress: one for each of the snapshot's new_rows */
    int64_t rows_in;  /* input rows processed since the code started */
    bool last;        /* the code has ended well */

    /* each() alone fills these, for its one input. */
    RowNumbers *open;    /* all rows under `done` that have no result, rising */
    RowNumbers *origins; /* the input row of each output row */
    RowNumbers *failed;  /* the rows that threw, */
    json_t *failures;    /* and the problem of each */
    json_t *waits;       /* the calls that ended in later(), as Wait in runtime/transform/chunks.ts */

    json_t *read; /* for each input, the columns that paid code has read; NULL when no code ran */

    int parts; /* how many chunks were joined to make it */
} Chunk;

/* A chunk with no output, in which none of `inputs` has been read. */
Chunk *chunk_new(guint inputs);

/* From the worker's message. Its output starts at `start` in `spool`, which is borrowed. */
Chunk *chunk_from_json(const json_t *json, guint inputs, const char *spool, int64_t start);
json_t *chunk_to_json(const Chunk *chunk);

/* One chunk that does what `count` successive ones do. */
Chunk *chunk_join(Chunk *const *chunks, guint count);

/* SQL for the rows under `done` that have given no result: those that are open, failed or wait. */
char *chunk_without_result(const Chunk *chunk);

InputProgress *chunk_progress(const Chunk *chunk, guint input);

/* Its output, for the loader. `rows_before` is how many output rows came before it. */
Source chunk_source(const Chunk *chunk, int64_t rows_before);

void chunk_free(Chunk *chunk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Chunk, chunk_free)

RowNumbers *row_numbers_new(void);

/* As an SQL list of BIGINT. */
char *row_numbers_sql(const RowNumbers *numbers);
