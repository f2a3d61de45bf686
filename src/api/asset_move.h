/* Renaming an asset: its file, table, state, saved responses, trash and history.
 *
 * A file and a database cannot change in one commit. So the intention is written down first, in
 * .croft/rename.json, every step can be repeated, and the next command that writes finishes what a crash cut
 * short. The file moves first: if even the note is lost, what is left looks like a rename by hand, which is
 * noticed. */
#pragma once

#include "api/snapshot.h"

/* The file may have been renamed by hand already. Sets `file` to where it is now. */
bool asset_move(Project *project, const ProjectSnapshot *snapshot, const char *old_name, const char *new_name,
                char **file, GError **error);

/* Finishes a rename that was cut short, if there is one. */
bool asset_move_resume(Project *project, GError **error);
