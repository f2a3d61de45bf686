/* Reads a step's log, and then what has been added to it since. */
#pragma once

#include "base/problem.h"

typedef struct LogTail LogTail;

LogTail *log_tail_new(const char *path);
void log_tail_free(LogTail *tail);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogTail, log_tail_free)

/* Appends the new lines. One that has no end yet is kept back, unless this is the `last` call. A log that is
 * missing is empty, and one that has been replaced is read from its start. */
bool log_tail_read(LogTail *tail, bool last, json_t *lines, GError **error);
