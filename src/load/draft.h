/* A column while a load decides on it: which fields feed it, then how they are read, then its type. */
#pragma once

#include "load/memory.h"
#include "load/read/part.h"
#include "load/value/convert.h"

/* A field that feeds a column. */
typedef struct {
    const Part *part;
    const Field *field;
    Style style;
} Tap;

typedef struct {
    char *name;
    char *stored; /* its type in the table; NULL when it is new */
    const Pin *pin;
    ColumnMemory memory;
    GArray *taps; /* of Tap: at most one for each part, in order */

    Profile profile;    /* merged, of the taps that are not Parquet */
    int64_t values;     /* of all taps */
    bool decimal_comma; /* by the option, or in one of the taps */
    Problems *doubts;   /* about how it was read, which matter unless it loads as text */

    char *type;
    Fit fit;
    char *conversion; /* SQL for the stored values, if the type changes */
} Draft;

Draft *draft_new(const char *name);
void draft_free(Draft *draft);

static inline Tap *draft_tap(const Draft *draft, guint index)
{
    return &g_array_index(draft->taps, Tap, index);
}

/* The column that a user means by a name: its own in any case, or its field's. NULL when there is none. */
Draft *drafts_find(const GPtrArray *drafts, const char *name);

/* The names of the columns that a field feeds. */
GStrv drafts_fed(const GPtrArray *drafts);

/* How the cells of one tap become values. */
Conversion draft_conversion(const Draft *draft, const Tap *tap, Fit fit, GTimeZone *zone);

/* The option that pins the column, for a hint: columns: { amount: "DECIMAL(18,2)" }. */
char *draft_pin_text(const Draft *draft, const char *type);

/* The same for a pin that is TypeScript already. */
char *draft_pin_option(const Draft *draft, const char *pin);

/* A value that a type does not hold. */
typedef struct {
    char *excerpt;    /* NULL while none has been found */
    const Part *part; /* NULL for a stored value */
    Place place;
} Misfit;

void misfit_clear(Misfit *misfit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Misfit, misfit_clear)

/* "19.999 (line 2 of files/a.csv)", "the stored value 7". */
char *misfit_text(const Misfit *misfit);

/* Gives a problem the column, the value and its place. Returns false. */
bool misfit_locate(const Misfit *misfit, const Draft *draft, Problem *problem);

/* Fails with TYPE_PIN_VIOLATION. */
bool fail_pin(GError **error, const Draft *draft, const Misfit *misfit);
