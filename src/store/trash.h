/* The trash: versions of tables that would have been destroyed, each with its state and side tables.
 *
 * A version is the folder TABLE/MICROSECONDS/, which holds table.duckdb and entry.json. It is made under
 * another name and renamed once it is on disk, so a version that can be listed is whole. A transaction writes
 * only one database, so the trash always commits first.
 *
 * While another thread's transaction is open, DuckDB may put off the checkpoint of a DETACH. The version then
 * has a .wal beside its database, which moves with the folder and is read with it. */
#pragma once

#include "store/transaction.h"

typedef struct {
    char *path;
    int64_t trashed_us;
    char *reason;
    TableState *state; /* its name is the table's */
} TrashEntry;

/* Newest first. With `table` NULL, those of all tables. */
GPtrArray *trash_list(const char *folder, const char *table);

/* Copies the table as it stands, outside any transaction, unless the newest version is the same. */
bool trash_put(const char *folder, Session *session, const char *table, const char *reason, GError **error);

/* Where trash_put makes a version. What is there while nobody has the table's asset lock is a leftover. */
char *trash_temp_path(const char *folder, const char *table);

/* Makes the table what the entry holds, through the writer, and commits. */
bool trash_restore(const TrashEntry *entry, Session *session, WriteCounts *counts, GError **error);

/* Follows a table's rename, in its own versions and in those of its readers. May be repeated. */
bool trash_rename(const char *folder, const char *old_name, const char *new_name, GError **error);

/* Removes what is older than 30 days, but for the five newest versions of each table. */
void trash_clear_out(const char *folder);
