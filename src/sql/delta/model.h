/* A SELECT as far as it matters for changes: a tree of operators whose conditions and results are terms.
 * Aggregates, window functions and the other opaque values are simply left out.
 *
 * Each operator stands for a *relaxed* relation: the rows that it can give for any subset of its inputs'
 * rows, cut down to its variables. Every real row has its image there. */
#pragma once

#include "sql/delta/input.h"
#include "sql/delta/names.h"

typedef enum {
    OPERATOR_SCAN,
    OPERATOR_OPAQUE, /* has no variable, and is not looked into */
    OPERATOR_QUERY,
    OPERATOR_INNER_JOIN,
    OPERATOR_LEFT_JOIN,
    OPERATOR_FULL_JOIN,
    OPERATOR_LOOKUP, /* each left row depends on the right rows that match it, and gets no variable of theirs
                      */
    OPERATOR_WINDOW, /* each row depends on all in its partition, or with an order on those up to it */
    OPERATOR_UNNEST, /* gives each row once for each element of a list, and once with NULL */
} OperatorKind;

typedef struct Operator Operator;

typedef struct {
    const Term *left, *right;
    bool nulls_match;
} Equality;

/* The first ORDER BY term of a window in which no row depends on a later one. */
typedef struct {
    const Term *term; /* NULL for any other window */
    bool descending;
    bool nullable;
} WindowOrder;

/* One SELECT of a query. */
typedef struct {
    Operator *from;
    GPtrArray *filters; /* of Term: conditions that every row meets */
    GPtrArray *terms;   /* one for each of the query's variables */
} Branch;

struct Operator {
    OperatorKind kind;
    int first, last; /* the sources that it holds, at any depth. Its own, if it has one, is the last */

    const json_t *reference; /* the node of the tree that names the table or the CTE, if one does */
    const DeltaInput *input; /* for a scan */

    /* For a query. */
    GPtrArray *branches, *variables;
    bool distinct;
    bool gives_keys; /* it is one SELECT, and all that it groups by is among its outputs */

    /* For a join and a lookup. A window and an unnest have only `left`. */
    Operator *left, *right;
    GPtrArray *equalities;
    GPtrArray *terms; /* the join's other conditions; the window's partition; the unnested list */
    WindowOrder order;
};

/* An operator with its columns. */
typedef struct {
    Operator *root;
    Attributes *columns;
} Subtree;

typedef struct Cte {
    const json_t *entry;
    const struct Cte *earlier;
} Cte;

typedef struct {
    Arena *arena;
    const GPtrArray *inputs;
    int sources;
    GHashTable *obstacles; /* a node of the tree to the clause that says why it is not looked into */
} Model;

/* Of the next source. */
Operator *operator_source(Model *model, OperatorKind kind);
Operator *operator_join(Model *model, OperatorKind kind, Operator *left, Operator *right);
Operator *operator_window(Model *model, Operator *input, GPtrArray *partition, WindowOrder order);

/* Puts an unnest of the list above `*from`, and returns the term for an element. */
const Term *operator_unnest(Model *model, Operator **from, const Term *list);

/* Gives up on a node of the tree. `obstacle` may be NULL, if an earlier call has told it for the node. */
Subtree subtree_opaque(Model *model, const json_t *node, const char *obstacle);

/* Gives a query a variable, with one term for each of its branches, and returns the term for it. */
const Term *query_add_variable(Model *model, Operator *query, const Term *const *terms);

bool operator_holds(const Operator *op, const Term *term);

/* Adds the equality to a join or a lookup, if it has a term on each side. */
bool join_add_equality(Model *model, Operator *join, const Term *a, const Term *b, bool nulls_match);

/* Appends the operators under one, itself included. */
void operator_list(const Operator *op, GPtrArray *list);
