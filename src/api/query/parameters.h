/* A query's parameters: a JSON array of scalars. Those from a command line are all text, with nothing to say
 * which are numbers, and a number that JSON cannot hold is sent as text too.
 *
 * DuckDB casts text to the type of what it meets. That keeps 007 as it is beside a text column, but it rounds
 * 1.5 beside an integer column, and in arithmetic it cannot choose a type at all. */
#pragma once

#include "duck/db.h"

/* NULL is no parameters. Fails with USAGE_ERROR. */
bool parameters_check(const json_t *values, GError **error);

/* `select` with a cast after each use of a parameter that is spelt as a number and must stay that number.
 * `select` has passed the gate, and `db` sees the tables that it reads. */
char *parameters_cast_numbers(Db *db, const char *select, const json_t *values);
