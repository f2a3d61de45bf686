/* The tables' states, cached in memory and in the ledger, so that looking at a project starts no DuckDB. The
 * cache is believed only while the database file is as it was when they were saved, and has no log. */
#pragma once

#include "store/ledger.h"
#include "store/state.h"

typedef struct {
    const char *path; /* the database's */
    Ledger *ledger;   /* NULL to cache in memory alone */
    States *states;   /* the last that were known; NULL if none were */
    char *identity;   /* of the file that they are true of; NULL if there is none */
} StateCache;

/* An empty file is a place to start in, unless there was a database before: then it has been cut short. */
bool state_cache_has_database(const StateCache *cache);

/* Whether `states` are those of the file as it is now, after a look at the ledger if need be. */
bool state_cache_validate(StateCache *cache);

/* Says that `states` are true of the file as it is now. The ledger gets them if that is news: `written` says
 * that it is, since two writes within a tick of the file system's clock leave one identity. */
void state_cache_save(StateCache *cache, bool written);

/* Takes `states`, which may be NULL. They are true of no file until they are saved. */
void state_cache_replace(StateCache *cache, States *states);
