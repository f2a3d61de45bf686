/* The writer's middle: finding the rows that differ, and touching only those. */
#pragma once

#include "store/exact.h"
#include "store/transaction.h"

/* One write, as it goes on. The table already has its final columns, which are tx->state->columns. */
typedef struct {
    Transaction *tx;
    const char *incoming; /* a relation with exactly the table's columns, NULL in the absent ones */
    const char *stamped;  /* a SELECT of those rows, with this write's _loaded_at */
    Strings key;
    const char *scope; /* NULL when no stored row goes unless its key comes again */
    bool whole;        /* the scope is the whole table */
    bool confined;     /* as in TableWrite */
    Strings absent;
    const char *label;
    Tolerance tolerance;
    const char *stamp; /* SQL for this write's _loaded_at */
    int64_t stamp_us;

    WriteCounts counts;
    int64_t relabelled;
    int64_t removed_digest; /* of the stored rows that went or were replaced */
    bool digest_lost;       /* removed_digest is not known */
} Diff;

/* Inserts every incoming row, in order. */
bool diff_append(Diff *diff, GError **error);

/* For a table with a key. If an incoming key is repeated or NULL, it sets `bad_key` and changes nothing. */
bool diff_by_key(Diff *diff, bool *bad_key, GError **error);

/* For a table without one. */
bool diff_as_multiset(Diff *diff, GError **error);

/* Puts the incoming rows in whatever their keys, so that the checks can show what is wrong with them. */
bool diff_force(Diff *diff, GError **error);
