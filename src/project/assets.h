/* All of a project's assets. */
#pragma once

#include "project/asset.h"
#include "project/project.h"

/* Finds and defines the assets: an array of Asset, sorted by name, each name once. What is wrong with an
 * asset is in its own problems, attributed to it; `error` is for what stops them all. Declares their secrets.
 * Loads the library anew, so the assets of an earlier call can then only be freed.
 * While the ledger knows their sources, neither DuckDB nor Bun is started. */
GPtrArray *assets_load(Project *project, GError **error);

/* Tells this build of croft from any other, which may parse and bind differently. */
char *assets_build_name(void);
