/* The rows of one input that an incremental transform has still to process, copied out of the warehouse and
 * numbered from 0 in the order of (_loaded_at, key). Code and chunks refer to them by number alone.
 *
 * Invariants:
 * - The first `behind` of them lie behind `start`: they come from the queue, or from --redo.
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

    char *table; /* the SQL name of the copy */
    char *keys;  /* a relation over it: `n`, `stamp_us`, and the key's input side */
    int64_t count;
    int64_t behind;
    bool cut;      /* a preview's limit left rows out */
    bool certain;  /* the code is known to read it; otherwise it only might */
    bool rekeyed;  /* the input had another key when `start` was saved */
    bool to_queue; /* the rows behind `start` are not in the queue yet */

    int64_t done;
    RowNumbers *open;
    int64_t queued; /* the queue's length */
} NewRows;

typedef struct {
    const char *owner;  /* the transform's name */
    const char *source; /* the input, as a relation */
    const char *table;  /* the SQL name to copy them to */
    const char *redo;   /* a condition for rows that are to come again; may be NULL */
    bool retry;         /* the rows that failed come again */
    int64_t limit;      /* negative for none */
} NewRowsQuery;

/* Takes `start`. The session is frozen, and `input` is built and has a key. */
NewRows *new_rows_take(Session *session, const TableState *input, Position *start, const NewRowsQuery *query,
                       GError **error);
void new_rows_free(NewRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NewRows, new_rows_free)

/* A SELECT of the input's columns and _loaded_at, in order, for the rows from `first` and under `end`. */
char *new_rows_select(const NewRows *rows, int64_t first, int64_t end);

/* The part of `keys` that was not settled at the last commit, and is numbered under `end`. */
char *new_rows_unsettled(const NewRows *rows, int64_t end);

/* The position that passes the first `done` rows. Its queue is counted as empty. */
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

#define SEEN_KIND "seen"

/* SQL for a hash of a row's values, of the input itself or of its `copy`. The order of the columns is no part
 * of it, nor is _file, nor a column that is NULL. */
char *row_hash_sql(const Columns *columns, bool copy);

/* The input's keys as the warehouse has them, as a relation; NULL if the input has changed since the copy.
 * Unless `until_us` is 0, it has only the rows with a stamp up to that. */
char *new_rows_live_keys(const NewRows *rows, Session *session, int64_t until_us);
