/* For a process that keeps a project open: strings that change when its files are edited. None is read. */
#pragma once

#include "project/project.h"

/* Of what project_open goes by: croft.json, .env, and where a database that is a link leads. */
char *project_settings_identity(const Project *project);

/* Of all that is in assets/ and lib/. */
char *project_sources_identity(const Project *project);
