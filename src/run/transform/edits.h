/* Knowing whether rows that earlier code made are left. An edit draws a line at the position's stamp. Input
 * rows that change or go drop out by themselves, and those that the present code has processed since are in
 * the side table "redoneSLOT":
 *
 *     "in:KEY"… */
#pragma once

#include "run/transform/new_rows.h"

/* Brings `position` and the side table up to the chunk. `edited` says that this is the code's first commit.
 */
bool edits_update(Transaction *tx, const NewRows *rows, const Chunk *chunk, const InputProgress *progress,
                  bool edited, Position *position, GError **error);
