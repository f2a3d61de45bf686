/* What a change to its inputs can reach in the result of a SELECT. Pure: a parse tree in, SQL out.
 *
 * Some columns of the result follow from single input rows: a key that is passed through, a GROUP BY or a
 * PARTITION BY. From the rows that changed, old and new, come the values that those columns can have in any
 * row of the result that differs. That is the *scope*. Outside it the result is as it was; inside it the
 * user's own SELECT is run again, on no more of each input than it needs. A scope that is too wide is only
 * slow, and no aggregate needs an inverse.
 *
 * Whatever the analysis does not know for sure, it takes for unknown: a column then gives no scope, and a
 * change to a table may reach every row. */
#pragma once

#include "sql/delta/input.h"

typedef struct {
    const json_t *tree;      /* as tree_parse gives it, of a SELECT that binds */
    const GPtrArray *inputs; /* of DeltaInput */
    const char *name;        /* of the table that holds the result */
    const Columns *columns;  /* that table's */
    Strings key;
} DeltaQuery;

typedef struct Delta Delta;

/* What the query points to must outlive the result. */
Delta *delta_new(const DeltaQuery *query);
void delta_free(Delta *delta);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Delta, delta_free)

/* Why a change to this input may reach every row, as a clause: "it has a LIMIT". NULL if it cannot. */
const char *delta_obstacle(const Delta *delta, const char *input);

/* The columns of the scope. */
Strings delta_columns(const Delta *delta);

/* Whether a row of the result stands for a group of rows, as after GROUP BY or DISTINCT. */
bool delta_is_grouped(const Delta *delta);

/* The rest is for when no changed input has an obstacle. This is a SELECT of the scope's values, which the
 * caller keeps in the temp table DELTA_SCOPE. */
char *delta_scope_sql(const Delta *delta);

/* The condition for a row of the result to be in the scope. It names the columns by the result's table. */
char *delta_condition(const Delta *delta);

/* A relation with the rows of `select`, a relation too, that are in the scope. It needs the statements that
 * are appended to `preparation`. Those would cost more than they save for under `few_rows` rows. */
char *delta_source(const Delta *delta, const char *select, int64_t few_rows, GString *preparation);

/* The same rows as a SELECT that does not read the one input which has changed, with DELTA_SETTLED behind
 * their columns (sql/delta/totals.h); or NULL. It is right only if `removed` and `arrived` have no row too
 * many. `table` holds the result. */
char *delta_totals_sql(const Delta *delta, const DeltaInput *changed, const char *select, const char *table);
