/* What croft knows of DuckDB's keywords and functions without starting it. Case does not count. */
#pragma once

#include "base/collections.h"

/* Whether a table or a column of this name needs quotes. */
bool word_is_reserved(const char *word);

/* current_date and its kin, which parse as columns. */
bool word_is_clock(const char *word);

/* Those, and the other keywords that stand for a value, such as current_user. */
bool word_is_value(const char *word);

bool function_is_aggregate(const char *name);

/* Whether the same arguments can give another value tomorrow. */
bool function_is_volatile(const char *name, size_t argument_count);

/* Whether one call in a select list can make several rows. */
bool function_gives_rows(const char *name);

/* Whether its result depends on what its arguments are called. */
bool function_reads_names(const char *name);

/* Whether it changes something, or plans SQL that it is given as text. */
bool function_has_effects(const char *name);

typedef enum {
    TABLE_FUNCTION_UNKNOWN,
    TABLE_FUNCTION_PURE,    /* its rows come from its arguments */
    TABLE_FUNCTION_CATALOG, /* tells of the database */
    TABLE_FUNCTION_FILES,   /* reads the paths that its first argument names */
    TABLE_FUNCTION_FOREIGN, /* reads other databases or formats, which croft has no use for */
} TableFunctionKind;

TableFunctionKind table_function_kind(const char *name);

/* Whether DuckDB takes `FROM x.word` for the file x.word when it finds no such table. */
bool word_is_file_ending(const char *word);
