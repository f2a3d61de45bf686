/* Chooses the type of each column. It is the first of these that applies:
 *
 *     1. its pin
 *     2. with no value: the type it has, or its input's, or a guess from its name
 *     3. with values stored: the type it has, or a wider one under which no value changes, or a conflict
 *     4. the type of an input's column of that name, if the values fit it
 *     5. what the values say: load/value/infer.h */
#pragma once

#include "load/fit_check.h"
#include "load/loader.h"

typedef struct {
    FitCheck fit_check;
    Session *session;
    const LoadSpec *spec;
    const Columns *inputs; /* whose types pass through */
    bool evolve;           /* the stored rows stay */
    Problems *warnings;
} TypeResolver;

/* Sets the plan's type, fit and conversion, and brings its state up to date. */
bool resolve_type(TypeResolver *resolver, ColumnPlan *plan, GError **error);
