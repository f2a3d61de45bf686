/* Output that waits in a file, so that whoever makes it never waits for whoever reads it. */
#pragma once

#include "cli/invocation.h"

typedef struct Spool Spool;

/* Nothing is created at `path` while the output is short. Once it is long, `reader`'s standard output gets as
 * much as it takes without waiting, so that `| head` ends a large query early. `reader` may be NULL. */
Spool *spool_new(const char *path, Invocation *reader);
void spool_free(Spool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spool, spool_free)

/* Append to this, and call spool_settle now and then. */
GString *spool_buffer(Spool *spool);
bool spool_settle(Spool *spool, GError **error);

/* Puts all of the output in the file. */
bool spool_save(Spool *spool, GError **error);

/* Writes what `call`'s standard output has not had yet, waiting for its reader as long as it takes. */
bool spool_print(Spool *spool, Invocation *call, GError **error);
