/* How a table of an overlay differs from the one beneath it, by the writer's own idea of sameness. */
#pragma once

#include "store/exact.h"
#include "store/session.h"

typedef struct {
    int64_t added, removed, changed, unchanged;

    /* SELECTs for the rows behind the first three counts; NULL where the count is 0. That of the changed rows
     * has the key, and each other column that differs in some row as text: "old -> new". */
    char *added_rows, *removed_rows, *changed_rows;
} Comparison;

void comparison_clear(Comparison *comparison);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparison, comparison_clear)

/* `live` is NULL when there is no table beneath. A column that one side lacks counts as NULL there. A
 * `partial` table stands only for its own rows, so none is removed. */
bool tables_compare(Session *session, const TableState *trial, const TableState *live, bool partial,
                    Tolerance tolerance, Comparison *comparison, GError **error);
