/* The read copy: a replica under a name of its own, for other programs to open at any moment.
 *
 * So it is never written to. A spare beside it is brought up to date and flushed, and the two change places.
 * A spare that some program still has open is left to it, and made anew. */
#pragma once

#include "base/wait.h"
#include "store/replica/primary.h"

/* "warehouse.read.duckdb" for "warehouse.duckdb". */
char *read_copy_path(const char *database);

/* Does nothing if it is up to date, or there is no database. On failure the copy is as it was. */
bool read_copy_update(const Primary *primary, const char *path, const WaitPolicy *policy, GError **error);

/* Removes the spare and the notes. The copy itself stays, since a program may be set up to read it. */
void read_copy_abandon(const Primary *primary, const char *path);
