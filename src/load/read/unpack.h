/* A file's rows for `map`. */
#pragma once

#include "load/read/part.h"

/* Writes a part that has cells as NDJSON that JSON.parse takes, with every field in every row. The fields get
 * the names of those of `named`, by position. */
bool unpack_rows(const Part *part, const Part *named, const char *path, GError **error);
