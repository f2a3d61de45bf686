/* Which term a name stands for, by DuckDB's rules. Where those might choose otherwise, the name is opaque. */
#pragma once

#include "sql/delta/term.h"

/* A column that a FROM clause offers, or that a query gives. */
typedef struct {
    const char *table; /* NULL if it has none */
    const char *name;  /* NULL for one that DuckDB makes from an expression's text */
    const Term *term;
    const Term *list; /* for an output that is nothing but an unnest of this */
    bool hidden;      /* USING has left it to be found by its table's name alone */
    bool unknown;     /* it stands for any number of columns, with any names */
} Attribute;

typedef GPtrArray Attributes;

Attributes *attributes_unknown(Arena *arena, const char *table);

/* The columns of a subquery as the query around it sees them. `aliases` is a JSON array, or NULL. */
Attributes *attributes_rename(Arena *arena, const Attributes *columns, const char *table,
                              const json_t *aliases);

/* The one column of that name that is not hidden, or NULL. */
Attribute *attributes_find(const Attributes *columns, const char *name);

/* The column at an index from 0; NULL if that cannot be told. */
const Attribute *attributes_at(const Attributes *columns, size_t index);

bool attributes_are_known(const Attributes *columns);

typedef struct Names {
    Arena *arena;
    const Attributes *columns; /* of the FROM clause */
    const Attributes *outputs; /* of the select list; may be NULL */
    bool outputs_compete;      /* in this clause, an output's name may take precedence over a column's */
    const struct Names *outer;
} Names;

const Term *names_term(const Names *names, const json_t *expression);

/* The argument of a plain call of unnest; NULL for any other expression. */
const Term *names_unnested(const Names *names, const json_t *expression);

/* The same as names_term in GROUP BY or DISTINCT ON, where a number is an output's place. */
const Term *names_key(const Names *names, const json_t *expression);

/* What a select list gives. */
Attributes *names_select(const Names *names, const json_t *query);
