/* A backup: a replica that stands by itself, with its log folded in. */
#pragma once

#include "base/cancel.h"
#include "store/replica/primary.h"

/* Writes the database, as it was after one commit, to the new file `path`. It waits for no writer, and none
 * waits for it. `scratch` is a folder of the caller's own. */
bool backup_write(const Primary *primary, const char *path, const char *scratch, const Cancel *cancel,
                  GError **error);
