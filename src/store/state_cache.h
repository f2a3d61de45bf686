/* The ledger's copy of the states, with the identity of the file that they were true of. */
#pragma once

#include "store/ledger.h"
#include "store/state.h"

typedef struct {
    States *states; /* NULL when nothing is known */
    char *identity; /* NULL when they are not known to be true of any file */
} Mirror;

/* The path of a database's write-ahead log. */
char *database_log(const char *path);

/* The identity of a database that is at rest. NULL when it is missing, or has a log beside it: a commit that
 * was followed by a kill changes only the log. */
char *database_identity(const char *path);

/* Removes a database and its log. */
void database_remove(const char *path);

bool mirror_was_saved(Ledger *ledger);
bool mirror_is_current(const Mirror *mirror, const char *path);

/* Takes the ledger's copy, if there is one that this version wrote. */
void mirror_load(Mirror *mirror, Ledger *ledger);
void mirror_save(const Mirror *mirror, Ledger *ledger);
void mirror_clear(Mirror *mirror);
