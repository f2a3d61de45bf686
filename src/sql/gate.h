/* What each place that takes SQL allows, and what passing tells of a statement. Callers use sql/select.h. */
#pragma once

#include "sql/library.h"

typedef enum {
    SQL_IN_ASSET, /* reads the project's tables; another kind of statement is SQL_NOT_SELECT */
    SQL_IN_CHECK, /* the same, but from here on that is QUERY_NOT_SELECT */
    SQL_IN_CODE,  /* may also have parameters */
    SQL_IN_QUERY, /* may also DESCRIBE, SUMMARIZE and SHOW, and read the catalog and what is under files/ */
} SqlUse;

typedef struct {
    Macro *macro;
    int offset;
} MacroCall;

/* All but `text`, `paths` and `calls` also tells of the macros that it calls. */
typedef struct Select {
    /* The statement, to be run as it is or between parentheses: its semicolons are blanked and it ends in a
     * line break. Each character is at the offset that it had in the source. */
    char *text;

    GStrv tables;    /* that it reads: in lower case, without CTEs, each once, in order of first mention */
    GArray *offsets; /* of int: where each of them is first mentioned */

    GArray *paths; /* of int: where each relative path of a file stands; NULL for none */

    GArray *calls;   /* of MacroCall: the first of each macro in its own text */
    Prelude prelude; /* to be run before it is bound */

    /* The same for texts that differ only in comments, spacing, or the case of keywords and type names. */
    char *fingerprint;

    bool aggregates;
    char *volatile_call; /* the first thing in it that reads the clock or draws lots, as "now()"; or NULL */
    int volatile_offset;
    const char *stamp_comparison; /* in an asset: "UNION" or the like, if it compares _loaded_at unasked */
    int stamp_offset;
} Select;

/* Returns a problem for each thing that `use` does not allow, and fills in the tables that the tree reads and
 * what it computes. */
Problems *gate_judge(json_t *tree, SqlUse use, const char *root, Select *select);

/* Adds what a macro reads and computes to a statement that calls it at `offset`. */
void gate_add_call(Select *select, const Select *macro, int offset);

/* The code for a statement that is not a SELECT. */
ProblemCode gate_refusal(SqlUse use);
