/* The rows of one input that an incremental transform has still to process, copied out of the warehouse and
 * numbered from 0 in the order of (_loaded_at, key). Code and chunks refer to them by number alone.
 *
 * Invariants:
 * - The first `behind` of them lie behind `start`: they come from the queue, from --redo or from `refresh`.
 * - The first `resumed` of those are the rows of calls that have waited, as they were then. One that has been
 *   superseded is not among `keys`.
 * - `done` and `open` are as the last commit left them: the rows under `done` are settled, but for the open
 *   ones. */
#pragma once

#include "run/transform/chunk.h"
#include "run/transform/position.h"
#include "store/session.h"

typedef struct {
    TableState *input;
    Columns *key;
    Position *start;

    Columns *columns;   /* of the copy, where they are called c0, c1 and so on */
    Columns *visible;   /* the first of those: the ones that the code gets */
    const char *digest; /* how their values are remembered; NULL if they are not */

    char *table;      /* the SQL name of the copy */
    char *keys;       /* a relation over it: `n`, `stamp_us`, and the key's input side */
    int64_t taken_us; /* by base/clock.h */
    int64_t count;
    int64_t behind;
    int64_t resumed;
    json_t
        *calls; /* all that wait, as WaitingCall in runtime/transform/job.ts; NULL unless each() reads it */
    int64_t needless; /* rows that come only for columns that the code has never read */
    bool cut;         /* a preview's limit left rows out */
    bool certain;     /* the code is known to read it; otherwise it only might */
    bool rekeyed;     /* the input had another key when `start` was saved */
    bool retyped;     /* or, at least, its columns had other types */
    bool to_queue;    /* the rows behind `start` are not in the queue yet */

    int64_t done;
    RowNumbers *open;
    int64_t queued; /* the queue's length */
} NewRows;

void new_rows_free(NewRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NewRows, new_rows_free)

/* The name in the copy of one of `columns`. One that was called rowid would hide the rows' numbers. */
char *new_rows_cell(const NewRows *rows, const Column *column);

/* A SELECT of the visible columns and _loaded_at, in order, for the rows from `first` and under `end`. */
char *new_rows_select(const NewRows *rows, int64_t first, int64_t end);

/* The part of `keys` that was not settled at the last commit, and is numbered under `end`. */
char *new_rows_unsettled(const NewRows *rows, int64_t end);

/* The position that passes the first `done` rows. It counts no row as queued, waiting or remembered. */
Position *new_rows_position(const NewRows *rows, Db *db, int64_t done, GError **error);

/* One row's key as it stands in messages; NULL if it cannot be looked up. */
char *new_rows_key_in_words(const NewRows *rows, Db *db, int64_t number);

/* Notes that a chunk has committed. */
void new_rows_advance(NewRows *rows, const InputProgress *progress, const RowNumbers *open);

/* Leaves the settled rows out and numbers the rest from 0, as if the step had begun at `start`, which it
 * takes. */
bool new_rows_renumber(NewRows *rows, Db *db, Position *start, GError **error);

/* The name of one of this input's side tables: "queue" gives "queue1". */
char *new_rows_part(const Position *position, const char *kind);

/* The input's keys as the warehouse has them, as a relation; NULL if the input has changed since the copy.
 * Unless `until_us` is 0, it has only the rows with a stamp up to that. */
char *new_rows_live_keys(const NewRows *rows, Session *session, int64_t until_us);
