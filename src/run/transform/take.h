/* Finds an input's new rows, and copies them: those past the position that the code has not had as they are,
 * and those that are to come again. */
#pragma once

#include "project/asset.h"
#include "run/transform/new_rows.h"

typedef struct {
    const Asset *asset;
    const char *source; /* the input, as a relation */
    const char *table;  /* the SQL name to copy them to */
    const char *redo;   /* a condition for rows that are to come again; may be NULL */
    const char *only;   /* a condition for the only rows to take, new or not; may be NULL */
    bool retry;         /* all the rows that failed come again */
    int64_t limit;      /* negative for none */
} NewRowsQuery;

/* Takes `start`. The session is frozen, and `input` is built and has a key. */
NewRows *new_rows_take(Session *session, const TableState *input, Position *start, const NewRowsQuery *query,
                       GError **error);
