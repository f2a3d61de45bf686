/* Finding files by a path or a glob: `*`, `?` and `[a-z]` match within a name, `{a,b}` is a choice, and `**`
 * is any number of folders. Only the pattern is read this way: the root may hold any character. A name that
 * exists just as it is written is taken so.
 *
 * A wildcard skips hidden names, editors' backups (`a.csv~`) and spreadsheets' lock files (`~$a.csv`). */
#pragma once

#include "base/cancel.h"

/* Adds the absolute path of each matching file to `found`, which frees its strings. Fails on a folder that
 * cannot be read, since its files would seem to have vanished. */
bool glob_find(const char *root, const char *pattern, const Cancel *cancel, GPtrArray *found, GError **error);

/* Whether the pattern matches a path or an object's key, by its text alone. */
bool glob_matches(const char *pattern, const char *path);

/* Whether the pattern could have found this absolute path. It errs towards yes. */
bool glob_covers(const char *root, const char *pattern, const char *path);

/* Raises FILE_NOT_FOUND, with a hint drawn from what is there. Returns false. */
bool glob_fail(const char *root, const char *pattern, GError **error);
