/* What a load is going to do with one column: which fields feed it, how they are read, and its type. */
#pragma once

#include "load/column_state.h"
#include "load/read/source_file.h"
#include "load/value/convert.h"

/* A field that feeds a column. */
typedef struct {
    const SourceFile *file;
    const Field *field;
    CsvLocale locale;
} MappedField;

typedef struct {
    char *name;
    char *stored; /* its type in the table; NULL when it is new */
    const Pin *pin;
    ColumnState state;
    GPtrArray *fields; /* of MappedField: at most one for each file, in order */

    Profile profile;           /* merged, of the fields that are not Parquet */
    int64_t values;            /* of all the fields */
    bool decimal_comma;        /* by the option, or in one of the fields */
    Problems *format_warnings; /* about how it was read, which matter unless it loads as text */

    char *type;
    Fit fit;
    char *conversion; /* SQL for the stored values, if the type changes */
} ColumnPlan;

ColumnPlan *column_plan_new(const char *name);
void column_plan_free(ColumnPlan *plan);

/* The format of its pin; may be NULL. */
static inline const char *column_plan_format(const ColumnPlan *plan)
{
    return plan->pin ? plan->pin->format : NULL;
}

/* What a database says of the column, or NULL. */
static inline const DeclaredField *column_plan_declared(const ColumnPlan *plan)
{
    return plan->fields->len ? ((const MappedField *)plan->fields->pdata[0])->field->declared : NULL;
}

/* The column that a user means by a name: its own in any case, or its field's. NULL when there is none. */
ColumnPlan *column_plans_find(const GPtrArray *plans, const char *name);

/* The names of the columns that a field feeds. */
GStrv column_plans_arriving(const GPtrArray *plans);

/* How the cells of one mapped field become values. */
Conversion column_plan_conversion(const ColumnPlan *plan, const MappedField *mapped, Fit fit,
                                  GTimeZone *zone);

/* The option that pins the column, for a hint: columns: { amount: "DECIMAL(18,2)" }. */
char *column_plan_pin_text(const ColumnPlan *plan, const char *type);

/* The same for a pin that is TypeScript already. */
char *column_plan_pin_option(const ColumnPlan *plan, const char *pin);

/* A value that a message is about: mostly one that a type does not hold. */
typedef struct {
    char *excerpt;          /* NULL while none has been found */
    const SourceFile *file; /* NULL for a stored value */
    RowLocation place;
} BadValue;

/* Borrows the excerpt, so it is not to be cleared. */
BadValue bad_value_of(const GPtrArray *files, const Example *example);

void bad_value_clear(BadValue *bad);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BadValue, bad_value_clear)

/* "19.999 (line 2 of files/a.csv)", "the stored value 7". */
char *bad_value_text(const BadValue *bad);

/* Gives a problem the column, the value and its place. Returns false. */
bool bad_value_locate(const BadValue *bad, const ColumnPlan *plan, Problem *problem);

/* Where the cells of one field go. */
typedef struct {
    const ColumnPlan *plan; /* NULL for nowhere */
    guint column;
    const Storage *storage;
    Conversion conversion;
} FieldTarget;

/* Reads a file for the first cell that its target, one for each field, does not hold. Returns that target, or
 * NULL if there is none or on an error. */
const FieldTarget *bad_value_find(const SourceFile *file, const FieldTarget *targets, BadValue *bad,
                                  GError **error);

/* Fails with TYPE_PIN_VIOLATION. */
bool fail_pin(GError **error, const ColumnPlan *plan, const BadValue *bad);
