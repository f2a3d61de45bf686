/* What an incremental transform remembers between runs: a position in each input that it reads with
 * newRows(). An input's rows come in the order of (_loaded_at, key). The rows up to the position are done,
 * but for those in the input's queue (run/transform/queue.h).
 *
 * TableState.positions holds, by input name:
 *
 *     {slot, stampUs, key: [{name, type}], after?: [text], queued, failed, unreadBy?, editedUs?, redone?,
 *      remembers?} */
#pragma once

#include "store/state.h"

typedef struct {
    int slot; /* from 1: it stands for the input in the names of side tables, which a rename leaves alone */

    /* The rows with an earlier stamp are behind the position. So are those with this stamp: all of them or,
     * if there is `after`, those whose key is at most that. Nothing is behind the stamp 0. */
    int64_t stamp_us;
    Columns *key; /* the input's, when the position was saved */
    GStrv after;  /* may be NULL */

    int64_t queued; /* rows in the queue, */
    int64_t failed; /* and those of them that are there because the code threw */

    /* The fingerprint of code that might have read this input with newRows(), and ended without. */
    char *unread_by;

    /* The input rows with a stamp up to this were processed by earlier code, but for `redone` of them: see
     * run/transform/edits.h. 0 when there is no such row. */
    int64_t edited_us;
    int64_t redone;

    bool remembers; /* what the rows behind it held: see run/transform/seen.h */
} Position;

/* From one entry of TableState.positions; NULL gives the position before the first row. */
Position *position_decode(const json_t *json);
json_t *position_encode(const Position *position);
Position *position_copy(const Position *position);
void position_free(Position *position);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Position, position_free)

/* Moves to just after all the rows with this stamp. */
void position_pass_stamp(Position *position, int64_t stamp_us);

/* A key's values as they stand in messages: "doc 3, part 1". */
char *key_in_words(const Columns *key, Strings values);

/* Sets `position` to a phrase for each input that has one: "tickets: up to id 41 of the rows loaded at
 * 2026-03-01T07:30:00.123456Z; 3 rows to do again". */
void transform_describe_position(const TableState *state, json_t *description);
