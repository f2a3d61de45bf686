/* Rows for asset code. SQL turns each value into a boolean, a number or text, these travel in a file of
 * blocks (run/host/blocks.h), and each column's form (runtime/input/values.ts) says how to get the value
 * back. */
#pragma once

#include "duck/columns.h"

typedef struct {
    const char *select;
    const Columns *columns; /* what the code is to call the SELECT's columns, and their types */
    const char *arguments;  /* SQL for $1, $2 and so on, as "(1, 'a')"; NULL when there are none */
    int64_t limit;          /* the code gets at most so many rows; negative for all */
    const char *path;
    bool stamped; /* the SELECT ends in a table's _loaded_at, which `columns` leave out */
} CodeRows;

/* Returns {path, rows, columns: [{name, form}]}. Sets `*cut` if the limit left rows out. */
json_t *code_rows_write(Db *db, const CodeRows *source, bool *cut, GError **error);
