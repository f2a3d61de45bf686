/* What `delete` and `rename` do in engines. They act on the settings' own schemas only, whatever a state
 * says: a cloned environment has the states of the main one. */
#pragma once

#include "project/project.h"

/* Drops the table of an asset on an engine, if it is there. */
bool engine_delete_table(const Project *project, const TableState *state, GError **error);

/* Renames it. Doing so again does no harm. */
bool engine_rename_table(const Project *project, const TableState *state, const char *new_name,
                         GError **error);

/* Drops the copies that engines have of a local table. One that cannot be dropped is left, with a warning. */
void engines_drop_copies(const Project *project, States *states, const char *table, Problems *warnings);
