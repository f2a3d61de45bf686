/* Writes a file's rows as NDJSON, for `map`. */
#pragma once

#include "load/read/source_file.h"

/* Writes a file that has cells as NDJSON that JSON.parse takes, with every field in every row. The fields get
 * the names of those of `named`, by position. */
bool unpack_rows(const SourceFile *file, const SourceFile *named, const char *path, GError **error);
