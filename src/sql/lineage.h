/* Which columns of its inputs each column of a SELECT is made from. Pure: it reads a parse tree.
 *
 * Unlike delta/, which may give up on any name, this must answer for all of them, and errs towards too many.
 */
#pragma once

#include "duck/columns.h"

typedef struct {
    GStrv sources; /* as "orders.amount" */
    bool exact;    /* otherwise they are those that it may be made from */
    char *formula; /* a hash that changes with any expression on its way */
} ColumnOrigin;

typedef struct {
    GPtrArray *origins; /* of ColumnOrigin, one for each of the result's columns */
    GStrv filters;      /* the input columns that decide which rows there are */
} SelectLineage;

/* `query` is the node of a SELECT that binds, with its macros inlined and its layout taken out. `tables` has
 * the Columns of each input by name, and `result` those that the SELECT stores. */
SelectLineage *select_lineage_new(const json_t *query, GHashTable *tables, const Columns *result);
void select_lineage_free(SelectLineage *lineage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SelectLineage, select_lineage_free)
