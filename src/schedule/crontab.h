/* The line in the user's crontab that runs a project's `croft run --due` each minute. It is known by the
 * comment at its end, and every other line stays as it is, byte for byte. */
#pragma once

#include "project/project.h"

/* What the line's last run printed, among the project's working files. */
#define TICK_LOG "tick.log"

/* Makes the project's line run this croft, with the PATH and the network settings that it has
 * now. Removes the line for `former_root`, which may be NULL. Fails with CRONTAB_FAILED. */
bool crontab_install(const Project *project, const char *former_root, GError **error);
bool crontab_remove(const Project *project, const char *former_root, GError **error);
