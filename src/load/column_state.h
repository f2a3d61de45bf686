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

/* The two settings of a CsvLocale. */
typedef enum {
    SETTING_DECIMAL,
    SETTING_DATE_ORDER,
    SETTING_COUNT,
} LocaleSetting;

/* A set of values for one of them. */
typedef enum {
    CONVENTION_NONE = 0,
    CONVENTION_USUAL = 1, /* the point; month first */
    CONVENTION_OTHER = 2, /* the comma; day first */
    CONVENTION_BOTH = 3,
} Conventions;

/* How many decimals the fractions in a CSV key were written with. */
typedef struct {
    bool known;
    int fewest;
    int most_padded; /* of those that end in a zero */
} Decimals;

typedef struct {
    char *field; /* the one that the column was made for; NULL if none has fed it */
    int nth;
    bool provisional;                   /* it has had no value, so its type is a guess */
    Conventions shown[SETTING_COUNT];   /* by values that could be read in one way only */
    Conventions guessed[SETTING_COUNT]; /* where none could */
    uint32_t currency;                  /* as in load/value/number.h */
    Decimals decimals;
} ColumnState;

ColumnState column_state_read(const json_t *fields, const char *column);
void column_state_write(json_t *fields, const char *column, const ColumnState *state);
