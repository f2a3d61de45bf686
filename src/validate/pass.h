/* One pass of validation over a project, and its first half: finding the columns of every table that it
 * concerns. */
#pragma once

#include "plan/verdict.h"
#include "validate/bind_cache.h"
#include "validate/binder.h"
#include "validate/engine_binder.h"

typedef enum {
    CONCERN_NONE,
    CONCERN_NEEDED, /* an asset that was asked about depends on it */
    CONCERN_ASKED,
} Concern;

/* One asset's part in the pass. */
typedef struct {
    Concern concern;
    bool outdated; /* its code has been edited since its columns were seen */
    bool rowless;  /* its code has given no row, so any column may yet come */
    bool saved;    /* its columns are those of croft.columns.json */
    bool bound;    /* its engine has given its columns */
    bool cached;   /* it has bound without a fault before, and nothing that it reads has changed */
    Problems *problems;
} Finding;

typedef struct {
    Project *project;
    const Facts *facts;
    struct Validation *validation;
    GHashTable *columns; /* the validation's */
    Finding *findings;   /* by Node.index */
    Binder *binder;
    EngineBinder *engines; /* NULL unless they are to be asked */
    const struct ValidationScope *scope;
    json_t *saved; /* croft.columns.json; NULL if it is damaged */
    BindCache *cache;
} Pass;

/* Starts each finding of concern. A SQL asset that does not bind is left without columns. */
void pass_find_columns(Pass *pass);

/* NULL where they are not known. */
const Columns *pass_columns(const Pass *pass, const char *table);
