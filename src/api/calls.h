/* `logs --calls`: the latest requests of a transform, each with the input rows that it was for. */
#pragma once

#include "project/asset.h"
#include "project/project.h"

/* Returns [{at, key, method, url, status, durationMs, tokens, replayed}], oldest first. `where` is a
 * condition on the columns of the input, and on `status` and the other fields where it has none of that name;
 * it may be NULL. */
json_t *calls_find(Project *project, const char *asset, const char *where, GError **error);
