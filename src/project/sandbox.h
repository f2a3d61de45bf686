/* A stand-in for a project, in which a test builds. It has the real one's settings, macros and DuckDB, but
 * tables in memory, working files in a folder of its own, and secrets that are made up. */
#pragma once

#include "project/project.h"

typedef Project Sandbox;

/* `folder` is a new one in the real project's scratch folder, and `secrets` is {name: value}. The real
 * warehouse must not be in use until this is closed. */
Sandbox *sandbox_open(const Project *real, const char *folder, json_t *secrets, GError **error);
void sandbox_close(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_close)
