/* A table that a SELECT reads, as the analysis is told of it. */
#pragma once

#include "duck/columns.h"

typedef struct {
    const char *name;
    const Columns *columns; /* with _loaded_at */
    Strings key;
    int64_t rows;

    /* Relations with those columns. `removed` and `arrived` are NULL unless it has changed. */
    const char *table, *removed, *arrived;
} DeltaInput;

/* The temp table that has the values of the scope. */
#define DELTA_SCOPE "_scope"

/* Says of a row of adjusted totals whether it is sure to be right. No result has a column of this name. */
#define DELTA_SETTLED "_loaded_at"
