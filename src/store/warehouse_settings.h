/* Where a warehouse is, and how it is read. */
#pragma once

#include "base/wait.h"
#include "duck/db.h"
#include "store/ledger.h"

typedef struct Warehouse Warehouse;

typedef enum {
    READ_LOCKED,     /* a read waits for a write, and a write for it */
    READ_UNLOCKED,   /* it reads the file, or a replica while the file is being written */
    READ_REPLICATED, /* it reads a replica, so that it can stay attached for as long as that is current */
} ReadMode;

typedef struct {
    const char *catalog; /* its name in SQL */
    const char *path;
    const char *lock_path;
    Duck *duck;
    Ledger *ledger; /* for the state cache; may be NULL */
    const WaitPolicy *policy;
    const char *replica_folder; /* NULL for no replicas, which goes with READ_LOCKED */
    ReadMode read_mode;         /* where no replica can be made, as on a full disk, a read waits */

    bool in_memory; /* it starts empty, and has no file, no lock and no other user */

    /* Makes it an overlay: it writes its own file, and reads from this one a table that it lacks. */
    Warehouse *base;
} WarehouseSettings;
