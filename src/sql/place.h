/* Places in a text, as an editor counts them. */
#pragma once

#include "base/problem.h"

typedef struct {
    int line;   /* from 1 */
    int column; /* from 1, in characters; 0 when unknown */
} Place;

/* Where a byte offset stands in UTF-8 text. An offset past the end is the end. */
Place place_of(const char *text, size_t offset);

/* The detail that names the macro in whose file a problem stands. */
#define MACRO_DETAIL "macro"

bool problem_is_in_macro(const Problem *problem);

/* Gives a problem the line and column of its `offset` in `text`, if it has one, unless it is in a macro.
 * `file` may be NULL. Returns false, as a decorator does. */
bool problem_locate(Problem *problem, const char *file, const char *text);

/* Sets a problem's `offset`; -1 is nowhere. Returns false. */
bool problem_offset(Problem *problem, int offset);
