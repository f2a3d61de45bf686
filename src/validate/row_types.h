/* The generated files in .croft/types/, by which an editor and tsc know croft's API and each input's rows
 * with nothing installed:
 *
 *     NAME.d.ts     a table's row type, added to the interface `Tables`, and to its like for apps
 *     _croft.d.ts   the module "@zabaca/croft"
 *     _bun.d.ts     a reference to the types of Bun that came with croft
 *
 * A tsconfig.json need only include that folder. */
#pragma once

#include "duck/columns.h"
#include "project/project.h"

/* Writes a table's row type. A file that is already right is left alone. */
bool row_types_write(const Project *project, const char *table, const Columns *columns, Strings key,
                     GError **error);

/* Removes the row type of a table that is gone. */
void row_types_remove(const Project *project, const char *table);

/* Writes the two files that do not depend on a table, unless they are already right. */
bool row_types_install(const Project *project, GError **error);
