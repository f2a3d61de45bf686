/* What a table remembers of each column between loads. It is stored as TableState.fields:
 *
 *     {"columns": {NAME: {"field": "Amount ($)", "nth": 1, "provisional": true, "currency": 36,
 *                         "decimal": {"shown": [","], "guessed": ["."]},
 *                         "order": {"shown": ["day"], "guessed": ["month"]},
 *                         "decimals": {"fewest": 1, "mostPadded": 2}}}}
 *
 * Whatever is zero, false or empty is left out. */
#pragma once

#include "base/json.h"

/* The two questions of a CSV column's style. */
typedef enum {
    AXIS_DECIMAL,
    AXIS_ORDER,
    AXIS_COUNT,
} Axis;

/* A set of answers to one of them. */
typedef enum {
    WAY_NONE = 0,
    WAY_USUAL = 1, /* the point; month first */
    WAY_OTHER = 2, /* the comma; day first */
    WAY_BOTH = 3,
} Ways;

/* How many decimals the fractions in a CSV key were written with. */
typedef struct {
    bool known;
    int fewest;
    int most_padded; /* of those that end in a zero */
} Decimals;

typedef struct {
    char *field; /* the one that the column was made for; NULL if none has fed it */
    int nth;
    bool provisional;         /* it has had no value, so its type is a guess */
    Ways shown[AXIS_COUNT];   /* by values that could be read in one way only */
    Ways guessed[AXIS_COUNT]; /* where none could */
    uint32_t currency;        /* as in load/value/number.h */
    Decimals decimals;
} ColumnMemory;

ColumnMemory memory_recall(const json_t *fields, const char *column);
void memory_keep(json_t *fields, const char *column, const ColumnMemory *memory);
