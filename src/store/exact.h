/* What it takes to compare values exactly. DuckDB's own equality obeys collations, holds -0.0 equal to 0.0,
 * and takes 30 days for a month. The arguments `a`, `b` and `value` are SQL. */
#pragma once

#include "duck/columns.h"

typedef struct {
    bool float_tolerance;
    bool json_unordered;
} Tolerance;

/* The value without any collation. */
char *exact_value(const Column *column, const char *value);

/* Expressions that are all equal for two values if and only if the values are the same: what to GROUP BY. */
GStrv exact_forms(const Column *column, const char *value, Tolerance tolerance);

/* A condition, never NULL, that holds when two values are the same. */
char *exact_same(const Column *column, const char *a, const char *b, Tolerance tolerance);

/* A condition that holds when two rows, named by their aliases, have the same key. */
char *same_key(Strings key, const char *a, const char *b);

/* The same for columns that may be NULL, which equals NULL. In an EXISTS it lets DuckDB skip row groups. */
char *same_values(Strings columns, const char *a, const char *b);

/* A SELECT for each row of which the relations `a` and `b` have different numbers of copies, with that of `a`
 * less that of `b` in a last column _loaded_at. */
char *multiset_surplus(const Columns *columns, const char *a, const char *b, Tolerance tolerance);
