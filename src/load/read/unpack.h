/* A file's rows for `map`. */
#pragma once

#include "load/read/part.h"

/* Writes a part that has cells as NDJSON that JSON.parse takes, with every field in every row. */
bool unpack_rows(const Part *part, const char *path, GError **error);
