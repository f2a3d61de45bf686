/* A TypeScript asset's own part. Bun loads the file and gives a description of it, which is JSON and can be
 * cached; the Asset is made from the description alone, and every option is judged here. */
#pragma once

#include "base/cancel.h"
#include "project/code_definition.h"
#include "project/secrets.h"

/* Loads the files, which are relative to `root`, with one start of Bun as a rule. Returns an array with a
 * description for each. A file that hangs, throws, exits or does not parse spoils only its own; `error` is
 * for Ctrl-C, and for a Bun that cannot start. One that can be cached has read no secret. `loadable` is
 * as in Project. */
json_t *code_describe(const char *root, const Secrets *secrets, Strings files, const json_t *loadable,
                      const Cancel *cancel, GError **error);

/* False when the file did not load, or its top-level code looks at the clock, the environment or the disk. */
bool code_description_is_cacheable(const json_t *description);

/* Whether a cached description still holds: its sources, and croft's runtime, are unchanged. Starts no Bun.
 */
bool code_description_is_current(const json_t *description, const char *root);

/* The first of the sources that has been edited or removed, or NULL. */
const char *code_edited_source(json_t *sources, const char *root);

/* Its checks and warnings as [{text, blocking, line}]: a new array, empty when there are none. */
json_t *code_description_checks(const json_t *description);

/* The asset, complete but for its checks. What is wrong with it is in its problems. */
Asset *code_asset_new(const char *name, const char *file, const json_t *description);
