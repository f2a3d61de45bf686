/* The columns that lineage passes from clause to clause, each with the input columns that it is made from. */
#pragma once

#include "base/arena.h"
#include "base/json.h"

/* A column that a FROM clause offers, or that a query gives. */
typedef struct {
    const char *table, *name; /* either may be NULL */
    GHashTable *sources;      /* a set of "table.column"; constant once the field is in a list */
    const char *formula;
    bool hidden;  /* USING has left it to be found by its table's name alone */
    bool open;    /* it stands for any number of columns, with any names */
    bool inexact; /* it was found through an open one */
} TracedField;

typedef GPtrArray TracedFields;

TracedField *traced_new(Arena *arena, const char *name);

/* Another name for the same sources. */
TracedField *traced_alias(Arena *arena, const TracedField *field);

void traced_extend_formula(Arena *arena, TracedField *field, const char *part);

/* Makes `into` depend on all that `from` does. */
void traced_absorb(Arena *arena, TracedField *into, const TracedField *from);

void traced_absorb_all(Arena *arena, TracedField *into, const TracedFields *fields);

TracedField *traced_merge(Arena *arena, const TracedField *a, const TracedField *b);

/* In one table or, with `table` NULL, among those that are not hidden. NULL if there is none. */
TracedField *traced_find(const TracedFields *fields, const char *table, const char *name);

bool traced_is_in_star(const json_t *star, const TracedField *field);

/* The fields as a table of that name. Of two with one name, DuckDB numbers the second. */
TracedFields *traced_as_table(Arena *arena, const TracedFields *fields, const char *table,
                              const json_t *aliases);

/* The columns of a UNION of the two. */
TracedFields *traced_unite(Arena *arena, const TracedFields *first, const TracedFields *second, bool by_name);

guint traced_count_sources(const TracedFields *fields);
