/* Output that waits in a file, so that whoever makes it never waits for whoever reads it. */
#pragma once

#include "base/cancel.h"

typedef struct OutputBuffer OutputBuffer;

/* Nothing is created at `path` while the output is short. Once it is long, `reader_fd` gets as much as it
 * takes without waiting, so that `| head` ends a large query early. It is -1 for no reader yet. */
OutputBuffer *output_buffer_new(const char *path, int reader_fd);

/* One that stays in memory, and fails with QUERY_TOO_MANY_ROWS when it has grown past `most_bytes`. */
OutputBuffer *output_buffer_new_bounded(size_t most_bytes);
void output_buffer_free(OutputBuffer *output);

/* Append to this, and call output_buffer_settle now and then. */
GString *output_buffer_text(OutputBuffer *output);
bool output_buffer_settle(OutputBuffer *output, GError **error);

/* Puts all of the output in the file. */
bool output_buffer_save(OutputBuffer *output, GError **error);

/* All of the output, of a buffer that has had no reader. */
GString *output_buffer_read(OutputBuffer *output, GError **error);

/* Writes what has not been sent yet, waiting for the reader as long as it takes. */
bool output_buffer_send(OutputBuffer *output, int fd, const Cancel *cancel, GError **error);
