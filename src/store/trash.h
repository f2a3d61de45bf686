/* The trash: versions of tables that would have been destroyed, each with its state and side tables.
 *
 * A version is the folder TABLE/MICROSECONDS/, which holds table.duckdb and entry.json. It is made under
 * another name and renamed once it is on disk, so a version that can be listed is whole. A transaction writes
 * only one database, so the trash always commits first.
 *
 * While another thread's transaction is open, DuckDB may put off the checkpoint of a DETACH. The version then
 * has a .wal beside its database, which moves with the folder and is read with it. */
#pragma once

#include "store/version.h"

/* The reason of a version that stands in for the change log, and is kept no longer than that. */
#define TRASH_FOR_CHANGE "change"

typedef struct {
    char *path;
    int64_t trashed_us;
    char *reason;
    TableState *state; /* its name is the table's */
} TrashEntry;

/* Newest first. With `table` NULL, those of all tables. */
GPtrArray *trash_list(const char *folder, const char *table);

/* The one that was trashed at that time, or NULL. */
const TrashEntry *trash_find(const GPtrArray *entries, const char *table, int64_t trashed_us);

/* Copies the table as it stands, outside any transaction, unless the newest version is the same. */
bool trash_put(const char *folder, Session *session, const char *table, const char *reason, GError **error);

/* The same for any version. Sets `trashed_us` to that of its entry. */
bool trash_put_version(const char *folder, Db *db, const TableVersion *version, const char *reason,
                       int64_t *trashed_us, GError **error);

/* Where trash_put makes a version. What is there while nobody has the table's asset lock is a leftover. */
char *trash_temp_path(const char *folder, const char *table);

/* Attaches an entry, outside any transaction, until trash_close. That is needed after a failure too, and
 * adds a hint to one that comes of a damaged copy. */
TableVersion *trash_open(const TrashEntry *entry, Db *db, GError **error);
void trash_close(const TrashEntry *entry, Db *db, Problem *failure);

/* Follows a table's rename, in its own versions and in those of its readers. May be repeated. */
bool trash_rename(const char *folder, const char *old_name, const char *new_name, GError **error);

/* Removes what is older than 30 days, but for the five newest versions of each table. Of those that were kept
 * for a change, only the three newest stay, and none beyond `keep_changes_us`. */
void trash_clear_out(const char *folder, int64_t keep_changes_us);
