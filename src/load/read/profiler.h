/* The first pass over a source, which finds its layout and fields and profiles their values. */
#pragma once

#include "load/read/source_file.h"

/* Fills in the file's layout, fields, profiles, seek points and rows. A `row_limit` of 0 is none. The result
 * does not depend on how many threads it may use. */
bool source_file_profile(SourceFile *file, int64_t row_limit, int threads, Problems *notes, GError **error);
