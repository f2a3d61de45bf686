/* The rows that one recorded write took from a table and gave it. */
#pragma once

#include "store/version.h"

typedef struct {
    /* Relations, with _loaded_at; NULL where the rows are no longer kept. */
    char *before, *after;
    const Columns *before_columns, *after_columns;
} WriteRows;

void write_rows_clear(WriteRows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WriteRows, write_rows_clear)

/* For records[index], of a table's records as writes_read gives them. `trashed` is the version before it, if
 * that is in the trash. */
WriteRows write_rows_of(Session *session, const TableState *state, const GPtrArray *records, guint index,
                        const TableVersion *trashed);
