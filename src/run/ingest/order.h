/* How an ingest's cursor values are compared, in SQL. They count as what they are: times as instants, numbers
 * by size (also when they come as text), and other text byte by byte. */
#pragma once

#include "duck/statement.h"
#include "run/ingest/commit.h"

typedef struct {
    const Ingest *ingest;
    Db *db;
    const char *source; /* the rows */
    const Column *column;

    /* Set by cursor_order_choose. */
    const char *type; /* what values are compared as */
    char *rank;       /* SQL for the column, in that type */
} CursorOrder;

/* Looks at the rows and at the saved cursor. Fails with CURSOR_INVALID if they have no common order. */
bool cursor_order_choose(CursorOrder *order, GError **error);
void cursor_order_clear(CursorOrder *order);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CursorOrder, cursor_order_clear)

/* SQL for a value that is spelt as the source spells it; `text` may be NULL. */
char *cursor_order_literal(const CursorOrder *order, const char *text);

/* SQL for the earliest moment that a value can mean, in seconds from 1970: one without a zone may be a day
 * ahead of the clock. It gives NULL if the cursor is no time. `spelt` is SQL for the value's own text. */
char *cursor_order_moment(const CursorOrder *order, const char *value, const char *spelt);

/* A value that is read back from the table has lost its source's spelling. The first gives SQL for two
 * columns, from which the second spells it as the saved cursor is; if that cannot be done, `value` stays as
 * it is. */
char *cursor_stored_sql(const CursorOrder *order, const char *value);
bool cursor_take_stored(const CursorOrder *order, const Rows *rows, CursorValue *value, GError **error);
