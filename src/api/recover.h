/* What a command that writes does first: it clears away what killed commands left behind and what has been in
 * the trash for too long, and finishes an interrupted rename. */
#pragma once

#include "project/project.h"

bool recover_project(Project *project, GError **error);
