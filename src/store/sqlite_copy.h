/* Copying the SQLite files of .croft/, for a clone. */
#pragma once

#include "base/problem.h"

/* Copies an SQLite database that may be in use. If `to` is there already it stays, and only gains the rows of
 * the `merged` tables whose keys it lacks. */
bool sqlite_copy(const char *from, const char *to, Strings merged, GError **error);
