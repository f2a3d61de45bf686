/* Parameters that arrive as text, with nothing to say which are numbers.
 *
 * DuckDB casts text to the type of what it meets. That keeps 007 as it is beside a text column, but it rounds
 * 1.5 beside an integer column, and in arithmetic it cannot choose a type at all. */
#pragma once

#include "duck/db.h"

/* `select` with a cast after each use of a parameter that is spelt as a number and must stay that number.
 * `select` has passed the gate, and `db` sees the tables that it reads. */
char *parameters_cast_numbers(Db *db, const char *select, Strings values);
