/* Partitions: folders in a file's path that are named like year=2026, and stand for a column that its rows
 * lack. */
#pragma once

#include "load/read/source_file.h"

/* Adds a field for each to a file that has been profiled. A field that the file has itself wins. */
bool partitions_add(SourceFile *file, const LoadOptions *options, GError **error);

/* Notes that the file has some which were not added. Returns whether it has. */
bool partitions_note(const SourceFile *file, Problems *notes);
