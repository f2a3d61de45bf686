/* Every problem of a project that shows without reading a row or making a request.
 *
 * Each SQL asset is bound, in graph order, against empty tables with the columns that its inputs would have
 * after a run. For an SQL input those follow from its SELECT. For a TypeScript one, only running the code
 * tells, so they are those of its last run or preview, or else those of croft.columns.json. */
#pragma once

#include "plan/selectors.h"
#include "plan/verdict.h"
#include "project/project.h"

typedef struct Validation {
    const Graph *graph;
    States *states;
    GPtrArray *nodes;    /* of Node: the assets that were asked about, in order */
    GHashTable *columns; /* an asset's name to its Columns, where they are known */

    /* Theirs, and what keeps their inputs from being built or known. The exit of each is EXIT_INVALID. */
    Problems *problems;
} Validation;

typedef struct ValidationScope {
    Selectors selectors;
    bool asks_engines; /* otherwise the columns of their assets are those of the last run */
    bool strict;       /* what could not be checked, and each warning about the code, is an error */
} ValidationScope;

/* `error` is for a selector that names nothing, and for what stops the whole. */
Validation *validation_new(Project *project, const Facts *facts, const ValidationScope *scope,
                           GError **error);
void validation_free(Validation *validation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Validation, validation_free)

/* Brings .croft/types/ up to date with the columns of the transforms' inputs. */
bool validation_write_types(const Validation *validation, const Project *project, GError **error);
