/* Terms: the expressions whose value follows from one row of each source that they read. An aggregate, a
 * window function, a subquery and all that is not understood has no term: it is *opaque*, and stands as NULL
 * here. */
#pragma once

#include "base/arena.h"
#include "base/json.h"

/* A column of a source. Sources are numbered, and source N has the alias "#N" in the SQL that is made. */
typedef struct {
    int source;
    const char *column;
    const char *type; /* NULL when unknown */
    bool is_key;      /* it carries a column of an input's key */

    /* Values that compare equal may yet differ, as -0.0 and 0.0 do. Once grouping has `merged` such values,
     * nothing may be computed from the one that stands for them. */
    bool loose, merged;
} Variable;

typedef struct {
    char *sql;
    GPtrArray *texts, *variables; /* the SQL in pieces: a text before each variable, and one after the last */
    const Variable *plain;        /* set if it is just that variable */
    const char *type;             /* NULL when unknown */
    bool loose;
} Term;

bool type_is_loose(const char *type);

const Term *term_of_variable(Arena *arena, const Variable *variable);
const Term *term_coalesce(Arena *arena, const Term *a, const Term *b);
const Term *term_null(Arena *arena);

/* The same value as a column of a subquery, where a literal has lost its freedom to take another type. */
const Term *term_as_column(Arena *arena, const Term *term);

/* Gives the term for the first `*used` parts of a column's name. The others name fields. */
typedef const Term *(*Resolver)(const void *names, const json_t *parts, size_t *used);

const Term *term_from_tree(Arena *arena, const json_t *expression, Resolver resolve, const void *names);

/* With terms[i] in place of variables[i]. NULL if it has a variable that is not among them. */
const Term *term_substitute(Arena *arena, const Term *term, const GPtrArray *variables,
                            const GPtrArray *terms);

/* Its SQL with this alias in place of its sources'. */
char *term_sql_over(const Term *term, const char *alias);

bool term_is_constant(const Term *term);
bool term_reads_merged(const Term *term);

/* Whether it reads sources from `first` to `last`, and no other. */
bool term_is_within(const Term *term, int first, int last);

bool terms_equal(const Term *a, const Term *b);
bool terms_contain(const GPtrArray *terms, const Term *term);
bool terms_have_one_type(const Term *a, const Term *b);
