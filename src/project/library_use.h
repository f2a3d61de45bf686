/* The project's library (sql/library.h): reading it, and what TypeScript uses of it. */
#pragma once

#include "project/asset.h"
#include "project/project.h"

/* Starts no DuckDB. What cannot be read is among its problems. */
Library *library_load(const Project *project);

/* Makes the fingerprint and the definition of a TypeScript asset cover the variables that its code reads, and
 * the macros that its queries call. `description` is what the asset was made from. */
void code_asset_use_library(Asset *asset, const Library *library, const json_t *description);
