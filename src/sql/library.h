/* What a project's SQL may use beside its tables: the macros of lib/, and the variables of croft.json.
 *
 * Nothing is defined in the database. Each statement has a Prelude, which names what it uses, and that is
 * defined on its connection just before it is bound. So a macro costs nothing where it is not called, and a
 * broken one stops only its callers. */
#pragma once

#include "duck/db.h"
#include "sql/macro.h"

typedef struct {
    Duck *duck;
    json_t *variables;  /* {name: value}; NULL when the project has no `vars` */
    GHashTable *macros; /* of Macro, by name */
    GPtrArray *sources;
    Problems *problems; /* of files and statements that define no macro */
    GRecMutex judging;
    GDestroyNotify free_judged;
} Library;

Library *library_new(Duck *duck, json_t *variables);
void library_free(Library *library);

/* Adds the macros of a file, and takes `source`. */
void library_add(Library *library, const char *file, char *source);

/* Changes with any edit; "" for a library with nothing in it. */
char *library_identity(const Library *library);

/* Both take a name in any case, and a NULL library. The second gives the name as `vars` spells it. */
Macro *library_macro(const Library *library, const char *name);
const char *library_variable(const Library *library, const char *name);

/* Fails with UNKNOWN_VARIABLE. */
bool library_refuse_variable(const Library *library, const char *name, GError **error);

/* What one statement uses, at any depth. */
typedef struct {
    const Library *library; /* may be NULL */
    GStrv macros;           /* each after those that it calls */
    GStrv variables;
} Prelude;

void prelude_clear(Prelude *prelude);
void prelude_merge(Prelude *prelude, const Prelude *other);
bool prelude_is_empty(const Prelude *prelude);

/* As the fields `macros` and `variables` of an object, each left out if it is empty. */
void prelude_save(const Prelude *prelude, json_t *object);
Prelude prelude_load(const Library *library, const json_t *object);

/* Makes a fingerprint cover the values of the variables too. */
void prelude_stamp_variables(const Prelude *prelude, char **fingerprint);

/* Defines it all on the connection, which must see the tables that the macros read. An error is placed in the
 * macro's file. */
bool prelude_run(const Prelude *prelude, Db *db, GError **error);

/* For a problem that came from binding `select`. DuckDB gives a place in a macro as it does one in the
 * statement, so this binds again to tell which it is, and moves the problem to the macro's file if it is
 * there. Call it before the problem is reworded. */
void prelude_locate(const Prelude *prelude, Db *db, const char *select, Problem *problem);
