/* Where the alerts' note is kept: in the ledger or, while a full disk bars that, in a file in memory. A full
 * disk is what an alert is most needed for. */
#pragma once

#include "project/project.h"

/* NULL if there is none yet. */
json_t *alert_note_load(const Project *project);
bool alert_note_save(const Project *project, const json_t *note);
