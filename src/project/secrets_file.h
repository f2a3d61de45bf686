/* The syntax of .env: NAME=value lines as dotenv libraries read them, with no expansion of $NAME.
 *
 * `export` may come first, and a `#` after a space starts a comment. A value in single quotes or backticks is
 * literal; one in double quotes knows \n, \r, \t, \" and \\. Quoted values may span lines. A line that
 * assigns nothing is passed over, since other programs read this file too.
 *
 * Some libraries take more: `NAME: value`, a name in quotes, and quotes inside a value. These forms are tried
 * only where the ones above give nothing, and never hide or override a line that has one of those. */
#pragma once

#include "base/collections.h"

typedef struct {
    char *name;
    char *value;      /* NULL when it has several lines, and its quote is not closed */
    const char *file; /* for whoever reads several */
    int line;
    size_t start, end; /* the bytes from its name to the end of its value */
    bool unusual;      /* in what stands before its value */
} EnvEntry;

/* An array of EnvEntry, in the file's order. */
GPtrArray *env_file_parse(const char *text);

/* Letters, digits and underscores, not starting with a digit. */
bool secret_name_is_valid(const char *name);

/* The text of a .env file with `name` set to `value`, and all its other lines as they were. */
char *secrets_file_with(const char *env_text, const char *name, const char *value);
