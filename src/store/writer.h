/* The one writer. Every row of every table passes through table_write: shape, diff, checks, state.
 *
 * A write says what the table should hold, and the writer touches only the rows that differ, so the others
 * keep their _loaded_at. What kind of write it is follows from `key` and `scope`:
 *
 *                 scope NULL    scope a condition                     SCOPE_ALL
 *     key         merge         merge, and delete the rest in scope   replace
 *     no key      append        replace the multiset in scope         replace the multiset
 *
 * Invariants:
 * - Rows are compared exactly: NULL equals only NULL, NaN equals NaN, text byte by byte.
 * - A stored key is unique and never NULL.
 * - A changed row's stamp is later than every stamp that the table ever had.
 * - What it removes goes to the change log, while the transaction keeps one.
 * - The version rises if and only if a reader could see a difference. */
#pragma once

#include "sql/check.h"
#include "store/transaction.h"

#define SCOPE_ALL "true"

typedef struct {
    /* What can stand after FROM: a table's name, a table function's call, or a SELECT in parentheses. It has
     * each of `columns` but the absent ones, of that type, and may have more. It is read once unless it
     * repeats a key. NULL writes no row: the table is only reshaped and checked. */
    const char *source;

    /* The table's columns after the write, without _loaded_at. NULL leaves them as they are. */
    const Columns *columns;

    /* When the columns differ from the stored ones in more than their order: true keeps the stored rows, with
     * NULL in new columns; false makes the table anew. */
    bool evolve;

    /* For evolve, by column name: SQL that gives a retyped column from the stored row, in place of a plain
     * cast. The caller has made sure that no value changes. May be NULL. */
    GHashTable *conversions;

    Strings key;

    /* A condition on stored rows: those that the source stands for. It may read temp tables and side tables.
     */
    const char *scope;

    /* The source has only rows that meet the scope's condition, so a key of it that is stored outside the
     * scope is a repeated one. With `scope_by_key` the condition reads only the key, and there can be none.
     */
    bool confined, scope_by_key;

    /* ORDER BY terms over the source: of the rows with one key, the first is kept. NULL makes a repeated key
     * a failed check. */
    const char *precedence;
    bool *repeated; /* set if precedence had to decide; may be NULL */

    /* Columns that the source lacks. A keyed row keeps its stored values there; a new row has NULL. */
    Strings absent;

    /* A column, such as _file, that is kept current but does not make a keyed row a changed one. */
    const char *label;

    bool likely_new;      /* a guess that no incoming key is stored, which only changes the speed */
    bool float_tolerance; /* a keyed DOUBLE within a relative 1e-12 is unchanged */
    bool json_unordered;  /* the order of keys in JSON is no change */

    const GPtrArray *checks; /* of Check; may be NULL */
    bool stands_for_all;     /* the rows outside the scope count as given too, and as unchanged */
    bool more_to_come;       /* min_rows, warnings, and new checks on stored rows wait for the last write */

    /* In an overlay. */
    bool extends;            /* the checks see the table as session_extend shows it */
    GPtrArray *inconclusive; /* the checks that may fail for want of rows, and so only warn; may be NULL */
} TableWrite;

/* Adds to tx->counts, and updates the table's part of tx->state. Fails with CHECK_FAILED, which names every
 * blocking check that does not hold. */
bool table_write(Transaction *tx, const TableWrite *write, GError **error);

/* What TableState.checks is after a write with this key and these checks. */
char *checks_fingerprint(Strings key, const GPtrArray *checks);
