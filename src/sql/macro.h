/* Macros as a file of CREATE MACRO statements defines them. DuckDB gives no parse tree for such a statement,
 * so tokens cut it into the expressions and SELECTs that it holds, each of which passes the gate alone. */
#pragma once

#include "base/problem.h"

/* An expression or a SELECT in the file. */
typedef struct {
    int start, end; /* offsets; equal where there is none */
    json_t *tree;   /* its node, once it has passed the gate */
} MacroPart;

typedef struct {
    char *name;
    char *signature; /* its name and type, without spacing */
    bool typed;
    MacroPart fallback; /* its default value */
} MacroParameter;

typedef struct {
    GPtrArray *parameters; /* of MacroParameter */
    MacroPart body;
} MacroOverload;

typedef struct {
    char *name; /* in lower case */
    bool gives_table;
    char *file;
    const char *source; /* the whole file */
    int start, end;     /* the offsets of its name, and of the end of its statement */
    GPtrArray *overloads;
    Problem *problem; /* why it cannot be used, at its place in the file; or NULL */

    /* The rest is filled in when the gate first meets a call: see sql/select.h. */
    bool judging;
    struct Select *judged;
} Macro;

/* Whether the first statement of the text is a CREATE MACRO. */
bool macros_are_defined_in(const char *source);

/* An array of Macro, which borrow `source`. A statement that names no macro adds to `problems`. */
GPtrArray *macros_read(const char *file, const char *source, Problems *problems);
void macro_free(Macro *macro);

/* Places a problem at an offset of the macro's file, for good. Returns false. */
bool macro_blame(const Macro *macro, Problem *problem, int offset);
