/* The columns of the SQL assets that were bound without a fault, kept in the ledger. An entry holds for as
 * long as the asset's text, its macros and the columns of all that it reads are the same. */
#pragma once

#include "project/asset.h"
#include "project/project.h"

typedef struct BindCache BindCache;

/* `columns` has the Columns of each table by name, and grows while the cache is in use. */
BindCache *bind_cache_open(const Project *project, GHashTable *columns);

/* Saves it if it has changed. With `prune`, only the entries that were asked for or added stay. */
void bind_cache_close(BindCache *cache, bool prune);

/* NULL unless there is an entry that holds. */
Columns *bind_cache_get(BindCache *cache, const Asset *asset);

/* Call once the asset's own columns are among `columns`. */
void bind_cache_put(BindCache *cache, const Asset *asset);
