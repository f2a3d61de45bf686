/* Reading a text that a person wrote: an SQL asset, or croft.json. */
#pragma once

#include "base/problem.h"

/* The file's text as valid UTF-8, with no BOM and with LF line ends. `file` is relative to `root`. Fails with
 * LIMIT_EXCEEDED, IO_ERROR or, for bytes that are not UTF-8 text, `invalid`. */
char *source_read(const char *root, const char *file, ProblemCode invalid, GError **error);

/* Whether the file is there and within the limit. */
bool source_check(const char *root, const char *file, GError **error);
