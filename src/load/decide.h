/* A column's type is the first of these that applies:
 *
 *     1. its pin
 *     2. with no value: the type it has, or its input's, or a guess from its name
 *     3. with values stored: the type it has, or a wider one under which no value changes, or a conflict
 *     4. the type of an input's column of that name, if the values fit it
 *     5. what the values say: load/value/infer.h */
#pragma once

#include "load/loader.h"
#include "load/trial.h"

typedef struct {
    Trial trial;
    Session *session;
    const LoadSpec *spec;
    const Columns *inputs; /* whose types pass through */
    bool evolve;           /* the stored rows stay */
    Problems *warnings;
} Deciding;

/* Sets the draft's type, fit and conversion, and brings its memory up to date. */
bool decide_type(Deciding *deciding, Draft *draft, GError **error);
