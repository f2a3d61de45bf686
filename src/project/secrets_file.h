/* The syntax of .env: NAME=value lines as dotenv libraries read them, with no expansion of $NAME.
 *
 * `export` may come first, and a `#` after a space starts a comment. A value in single quotes or backticks is
 * literal; one in double quotes knows \n, \r, \t, \" and \\. Quoted values may span lines. A line that
 * assigns nothing is passed over, since other programs read this file too. */
#pragma once

#include "base/collections.h"

typedef struct {
    char *name;
    char *value; /* NULL when its quote is not closed */
    int line;
    size_t start, end; /* the bytes from its name to the end of its value */
} EnvEntry;

/* An array of EnvEntry, in the file's order. */
GPtrArray *env_file_parse(const char *text);
