/* Rows for asset code. DuckDB writes them to a file in bulk, each as a JSON array on a line of its own, and
 * runtime/input_reader.ts streams them. What JSON.parse would round or refuse travels as text, and each
 * column's form (runtime/input_values.ts) says how to get the value back. */
#pragma once

#include "duck/columns.h"

typedef struct {
    const char *select;
    const Columns *columns; /* what the code is to call the SELECT's columns, and their types */
    const char *arguments;  /* SQL for $1, $2 and so on, as "(1, 'a')"; NULL when there are none */
    int64_t limit;          /* the code gets at most so many rows; negative for all */
    const char *path;
} Export;

/* Returns {path, rows, columns: [{name, form}]}. Sets `*cut` if the limit left rows out. */
json_t *export_rows(Db *db, const Export *export, bool *cut, GError **error);
