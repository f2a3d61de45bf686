/* Staged work: files that a step made but could not commit, in .croft/kept/NAME/, so that the next step of
 * the asset need not fetch or compute them again.
 *
 * Invariants:
 * - An asset has at most one piece of staged work, and only the holder of its lock touches it.
 * - The note is written last and removed first, so work that has a note is whole.
 * - Under a target that is not durable, nothing is found, saved or dropped. */
#pragma once

#include "run/step.h"

/* Moves `files` (absolute paths, with different base names) into the folder, in place of what was staged
 * there, which may be among them. `basis` is any text that stands for all that the work depends on, such as
 * the code's fingerprint and the table's version. `note` is an object of the caller's own. Returns false
 * without an error if the target keeps nothing. */
bool staged_save(const Step *step, const char *basis, const json_t *note, Strings files, GError **error);

/* The note of work that was staged on this basis at most `max_age_s` ago. Otherwise NULL, and whatever was
 * staged is dropped. */
json_t *staged_find(const Step *step, const char *basis, int64_t max_age_s);

/* Where the staged file with this base name is. DuckDB can reach it. */
char *staged_path(const Step *step, const char *name);

void staged_drop(const Step *step);
