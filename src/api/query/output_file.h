/* The file that `query --output` makes. It is written in the scratch folder, and takes its place whole. */
#pragma once

#include "project/project.h"

/* The absolute path, without links, for `name`, which is relative to `start`. Refuses a place
 * that cannot be written, croft's own files, and a file that one of `assets` loads. */
char *output_file_resolve(const char *name, const char *start, const Project *project,
                          const GPtrArray *assets, GError **error);
