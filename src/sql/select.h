/* The gate that all SQL written by users passes before it reaches the database.
 *
 * What passes is exactly one SELECT that writes nothing at any depth and names every table and file that it
 * reads. The gate judges DuckDB's own parse tree, and allows only the kinds of node and the table functions
 * that it knows. It binds nothing, so any connection will do.
 *
 * Every problem carries its `offset` in the text where one is known: problem_locate (sql/place.h) turns that,
 * and the offset of any later error from running `Select.text`, into a line and a column. */
#pragma once

#include "duck/db.h"
#include "sql/gate.h"

typedef struct {
    SqlUse use;
    const Library *library; /* may be NULL */
    const char *root;       /* the project's folder, for SQL_IN_QUERY; otherwise it may be NULL */
} SqlContext;

Select *select_parse(Db *db, const char *sql, const SqlContext *context, GError **error);
void select_free(Select *select);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Select, select_free)

/* Select.text for a source that has passed the gate before. */
char *select_text(const char *sql);

/* Passes exactly one expression, such as the condition of --redo, through the gate as SQL_IN_CHECK. `text` is
 * then that expression, safe between parentheses. Anything else is SQL_SYNTAX. */
Select *select_parse_condition(Db *db, const Library *library, const char *expression, GError **error);

/* Passes a macro through the gate as SQL_IN_ASSET, once, and gives what it reads and computes, with no
 * `text`. Any thread may call. A statement that calls the macro fails as this does. */
const Select *select_of_macro(const Library *library, Macro *macro, GError **error);

/* The caller comes to own `select` and `problems`. */
typedef struct {
    const char *sql;
    Select *select; /* NULL if it does not parse. With problems it has no fingerprint, and must not be run */
    Problems *problems; /* all that the gate found */
} SelectJob;

/* select_parse as SQL_IN_ASSET, for many texts in one round trip. `error` is for what stops them all. */
bool select_parse_all(Db *db, const Library *library, SelectJob *jobs, size_t count, GError **error);
