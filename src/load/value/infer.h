/* The rules that infer a type. They are pure: a merged profile in, a type out. */
#pragma once

#include "load/value/profile.h"

#define TIMESTAMPTZ "TIMESTAMP WITH TIME ZONE"

/* Why values that are not all text load as text. */
typedef enum {
    MIX_NONE,
    MIX_FAMILIES,   /* `odd` is of another family than `usual`, or of another locale */
    MIX_CURRENCIES, /* `odd` has another currency than `usual` */
    MIX_ROUNDING,   /* a DOUBLE would round `odd` */
    MIX_OFFSETS,    /* `odd` has an offset and `usual` has none, or the reverse */
    MIX_NANOS,      /* `odd` has digits past microseconds */
    MIX_UNITS,      /* all are like `odd`: a number and a unit */
    MIX_LOCALE,     /* the values are not written as the options say */
} Mix;

typedef struct {
    const char *type;
    Mix mix;
    const Example *odd, *usual;
} Inference;

/* The type of a new column. The profile has at least one value. */
Inference infer_type(const Profile *profile);

/* The provisional type of a column that has had no value. */
const char *guess_type(const char *column);

/* Whether the name speaks of a date or a time. */
bool named_like_date(const char *column);

/* Whether a stored column may change from one type to the other without a pin, provided that no value
 * changes. */
bool type_may_widen(const char *from, const char *to);

/* Whether values of one type may go into a column of the other, on the same condition. */
bool type_may_enter(const char *from, const char *to);
