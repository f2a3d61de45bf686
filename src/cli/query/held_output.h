/* Output that waits in a file, so that whoever makes it never waits for whoever reads it. */
#pragma once

#include "cli/invocation.h"

typedef struct HeldOutput HeldOutput;

/* Nothing is created at `path` while the output is short. Once it is long, `reader`'s standard output gets as
 * much as it takes without waiting, so that `| head` ends a large query early. `reader` may be NULL. */
HeldOutput *held_new(const char *path, Invocation *reader);
void held_free(HeldOutput *held);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeldOutput, held_free)

/* Append to this, and call held_settle now and then. */
GString *held_buffer(HeldOutput *held);
bool held_settle(HeldOutput *held, GError **error);

/* Puts all of the output in the file. */
bool held_save(HeldOutput *held, GError **error);

/* Writes what `call`'s standard output has not had yet, waiting for its reader as long as it takes. */
bool held_print(HeldOutput *held, Invocation *call, GError **error);
