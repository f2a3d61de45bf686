/* What an incremental transform remembers between runs, for those who only look. */
#pragma once

#include "store/state.h"

/* One phrase for each input that has a position, by input name: "tickets: up to id 41 of the rows loaded at
 * 2026-03-01T07:30:00.123456Z; 3 rows to do again". Empty when there is none. */
GStrv transform_positions_in_words(const TableState *state);
