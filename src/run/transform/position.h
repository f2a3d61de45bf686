/* What an incremental transform remembers between runs: a position in each input that it reads with
 * newRows(). An input's rows come in the order of (_loaded_at, key). The rows up to the position are done,
 * but for those in the input's queue (run/transform/queue.h).
 *
 * TableState.positions holds, by input name:
 *
 *     {slot, stampUs, key: [{name, type}], after?: [text], queued, failed, unreadBy?, editedUs?, redone?,
 *      waiting?, dueUs?, digest?, recorded?: [name], oldestUs?, read?: [name], readBy?} */
#pragma once

#include "store/state.h"

typedef struct {
    int slot; /* from 1: it stands for the input in the names of side tables, which a rename leaves alone */

    /* The rows with an earlier stamp are behind the position. So are those with this stamp: all of them or,
     * if there is `after`, those whose key is at most that. Nothing is behind the stamp 0. */
    int64_t stamp_us;
    Columns *key; /* the input's, when the position was saved */
    GStrv after;  /* may be NULL */

    int64_t queued;  /* rows in the queue, */
    int64_t failed;  /* and those of them that are there because the code threw */
    int64_t waiting; /* rows of calls that ended in later(): see run/transform/waiting.h */
    int64_t due_us;  /* when the first of those, or of the failed rows, is to come again; else 0 */

    /* The fingerprint of code that might have read this input with newRows(), and ended without. */
    char *unread_by;

    /* The input rows with a stamp up to this were processed by earlier code, but for `redone` of them: see
     * run/transform/edits.h. 0 when there is no such row. */
    int64_t edited_us;
    int64_t redone;

    /* What the rows held when they were processed: see run/transform/seen.h. */
    char *digest;      /* how that is kept; NULL if it is not */
    GStrv recorded;    /* the columns, in the order of the digests. It only grows */
    int64_t oldest_us; /* under `refresh`: when the oldest of the rows was processed */

    /* The columns that paid code with this fingerprint has been seen to read. */
    GStrv read;
    char *read_by;
} Position;

/* From one entry of TableState.positions; NULL gives the position before the first row. */
Position *position_decode(const json_t *json);
json_t *position_encode(const Position *position);
Position *position_copy(const Position *position);
void position_free(Position *position);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Position, position_free)

/* Moves to just after all the rows with this stamp. */
void position_pass_stamp(Position *position, int64_t stamp_us);

/* Lowers `due_us` to a time, unless that is 0. */
void position_note_due(Position *position, int64_t due_us);

/* A key's values as they stand in messages: "doc 3, part 1". */
char *key_in_words(const Columns *key, Strings values);

/* Sets `position` to a phrase for each input that has one: "tickets: up to id 41 of the rows loaded at
 * 2026-03-01T07:30:00.123456Z; 3 rows to do again". */
void transform_describe_position(const TableState *state, json_t *description);
