/* The options that name a database and a table in it: `database`, `table` and `sql`. */
#pragma once

#include "project/code_options.h"

typedef struct {
    char *secret; /* the name of the one that holds a server's URL; NULL for SQLite */
    char *path;   /* of a SQLite file, as written */
    char *table;
    char *sql; /* in place of `table` */
} DatabaseOption;

/* Also declares the secret. The caller sees to it that there is a `table` or `sql`. */
DatabaseOption *database_option_read(const Options *options);
void database_option_free(DatabaseOption *database);

/* Sets `secret` or `path` from what `database` says. A URL is refused, and not quoted: it holds a password.
 */
bool database_option_locate(DatabaseOption *database, const char *text, GError **error);

/* As Location in runtime/database/open.ts. */
json_t *database_option_to_json(const DatabaseOption *database);

/* As `database` says it: "$SHOP_DB", "files/app.db". */
char *database_option_place(const DatabaseOption *database);

/* "the table orders of $SHOP_DB", "a query on files/app.db". */
char *database_option_text(const DatabaseOption *database);
