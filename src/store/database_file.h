/* A DuckDB file on disk, with its write-ahead log: making, attaching and removing one. Callers hold its lock.
 */
#pragma once

#include "duck/statement.h"

/* A new file, or a copy that is to take the file's place, is made under its path plus this. */
#define TEMP_SUFFIX ".croft-draft"

typedef enum {
    ACCESS_READ,
    ACCESS_WRITE,
} Access;

char *database_log_path(const char *path);
bool database_has_log(const char *path);

/* The identity of a database that is at rest. NULL when it is missing, or has a log beside it: a commit that
 * was followed by a kill changes only the log. */
char *database_identity(const char *path);

/* When it or its log was last written to; 0 when it is missing. */
int64_t database_written_us(const char *path);

/* Makes a file with croft's schema, which is never seen half made. `catalog` is a name that is not in use. */
bool database_create(Db *db, const char *catalog, const char *path, Problems *warnings, GError **error);

bool database_attach(Db *db, const char *catalog, const char *path, Access access, GError **error);

/* Returns `so_far` if that is false, and then leaves the error as it is. */
bool database_detach(Db *db, const char *catalog, bool so_far, GError **error);

void database_remove(const char *path);
