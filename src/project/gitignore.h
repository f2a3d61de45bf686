/* The project's .gitignore, as far as it keeps secrets out of Git. */
#pragma once

#include <stdbool.h>

/* Whether the .gitignore in `root` has a line for a file that stands beside it. */
bool gitignore_has(const char *root, const char *file);
